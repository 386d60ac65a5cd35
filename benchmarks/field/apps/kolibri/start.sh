#!/bin/bash
# Kolibri, for running a school's classes and accounts: Vue single-page applications over Django. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile kolibri==0.17.5; touch "$1/ready"; }
mkdir -p "$2"; export KOLIBRI_HOME=$2
export KOLIBRI_LISTEN_ADDRESS=127.0.0.1 KOLIBRI_ZEROCONF_ENABLED=False KOLIBRI_DISABLE_PING=True KOLIBRI_CENTRAL_CONTENT_BASE_URL=http://127.0.0.1:$3 KOLIBRI_DATA_PORTAL_SYNCING_BASE_URL=http://127.0.0.1:$3
if [ ! -e "$1/home" ]; then
  "$1/bin/kolibri" manage provisiondevice --facility School --preset nonformal --superusername iris --superuserpassword iris-test-pw-1 --language_id en --noinput
  "$1/bin/kolibri" manage shell -- -c '
from kolibri.core.auth.models import Classroom, Facility, FacilityUser

school = Facility.objects.get()
for name in ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall"]:
    FacilityUser.objects.create(username=name.lower().replace(" ", "_"), full_name=name, facility=school, password="!")
for name in ["Maths", "Maths evening", "History", "History of art"]:
    Classroom.objects.create(name=name, parent=school)
'
  cp -a "$2" "$1/home"
fi
cp -a "$1/home/." "$2"
exec "$1/bin/kolibri" start --foreground --port "$3" --zip-port 0
