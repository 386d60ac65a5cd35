#!/bin/bash
# Gitea, for projects and their issues: Go templates, with Fomantic's menus, htmx and Vue. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { micromamba create -q -y -p "$1" -c conda-forge gitea=1.25.5; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
owner=(); if [ "$(id -u)" = 0 ]; then owner=(setpriv --reuid nobody --regid nogroup --clear-groups); fi  # Gitea will not run as root.
export HOME=$2 GITEA_WORK_DIR=$2 PATH=$1/bin:$PATH
cat > app.ini <<INI
APP_NAME = Office
RUN_USER = $("${owner[@]}" id -un)
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $3
ROOT_URL = http://127.0.0.1:$3/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = $2/db.sqlite
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
INI
[ ${#owner[@]} = 0 ] || chown -R nobody .
gitea=("${owner[@]}" gitea --config "$2/app.ini")
"${gitea[@]}" migrate
"${gitea[@]}" admin user create --admin --username iris --password iris-test-pw-1 --email iris@example.com --must-change-password=false
exec "${gitea[@]}" web
