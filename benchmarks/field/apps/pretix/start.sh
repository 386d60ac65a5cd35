#!/bin/bash
# pretix, a box office: Django with Bootstrap, Select2 and date pickers. It sends no mail. Usage: start.sh ENV DATA PORT
set -e; here=$(dirname "$(realpath "$0")")
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile pretix==2026.8.0 gunicorn==23.0.0 whitenoise==6.9.0; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
cat > pretix.cfg <<INI
[pretix]
instance_name = Office
url = http://127.0.0.1:$3
datadir = $2
[django]
secret = only-for-a-test-instance
INI
cat > office.py <<PY
from pretix.settings import *
MIDDLEWARE = ["whitenoise.middleware.WhiteNoiseMiddleware", *MIDDLEWARE]
EMAIL_BACKEND = EMAIL_CUSTOM_SMTP_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
PY
export PRETIX_CONFIG_FILE=$2/pretix.cfg DJANGO_SETTINGS_MODULE=office PYTHONPATH=$2
[ -e "$1/db.sqlite3" ] || { "$1/bin/python" -m django migrate -v0; cp db.sqlite3 "$1/"; }
cp "$1/db.sqlite3" .
"$1/bin/python" "$here/seed.py"
exec "$1/bin/gunicorn" pretix.wsgi --bind "127.0.0.1:$3" --threads 4
