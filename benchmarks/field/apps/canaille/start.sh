#!/bin/bash
# Canaille, a directory of users and groups: Flask with htmx and Fomantic UI. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile 'canaille[front,sqlite,server]==0.3.6' 'sqlalchemy==2.0.*'; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
cat > canaille.toml <<TOML
SECRET_KEY = "only-for-a-test-instance"
PREFERRED_URL_SCHEME = "http"
[CANAILLE]
NAME = "Office"
FORCE_HTTPS = false
EMAIL_CONFIRMATION = false
ENABLE_PASSWORD_COMPROMISSION_CHECK = false
[CANAILLE.ACL.DEFAULT]
[CANAILLE.ACL.ADMIN]
FILTER = {user_name = "iris"}
PERMISSIONS = ["manage_users", "manage_all_groups", "delete_account"]
WRITE = ["groups", "lock_date"]
[CANAILLE_SQL]
DATABASE_URI = "sqlite:///$2/db.sqlite"
TOML
export CANAILLE_CONFIG=$2/canaille.toml
"$1/bin/canaille" install
"$1/bin/python" - <<'PY'
from canaille import create_app
from canaille.app import models

app = create_app()
with app.app_context(), app.backend.session():
    app.backend.save(admin := models.User(user_name="iris", family_name="Admin", formatted_name="Iris Admin", password="iris-test-pw-1"))
    for name in ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall"]:
        (given, family), login = name.split(), name.lower().replace(" ", ".")
        app.backend.save(models.User(user_name=login, given_name=given, family_name=family, formatted_name=name, emails=[f"{login}@example.com"], title="Clerk", department="Office"))
    for name in ["Sales", "Sales North", "Payroll", "Payroll Audit", "Support"]:
        app.backend.save(models.Group(display_name=name, members=[admin]))
PY
exec "$1/bin/flask" --app canaille run --host 127.0.0.1 --port "$3"
