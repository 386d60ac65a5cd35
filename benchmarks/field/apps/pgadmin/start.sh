#!/bin/bash
# pgAdmin 4, over a PostgreSQL of its own: a React single-page application with MUI. Usage: start.sh ENV DATA PORT
set -e; env=$1 data=$2
[ -e "$env/ready" ] || {
  python3 -m venv "$env"; "$env/bin/pip" install -q --no-compile pgadmin4==9.18
  micromamba create -q -y --always-copy -p "$env/postgres" -c conda-forge postgresql=16; touch "$env/ready"
}
mkdir -p "$data/db"; cd "$data"; pg=$env/postgres/bin as=()
[ "$(id -u)" != 0 ] || { chown nobody db; as=(setpriv --reuid nobody --regid nogroup --clear-groups); }  # PostgreSQL refuses root.
"${as[@]}" "$pg/initdb" -D db -U iris -A trust -E UTF8 --no-sync > /dev/null
"${as[@]}" "$pg/postgres" -D db -k "$data/db" -h '' -F &
cat > config_local.py <<PY
SERVER_MODE = MASTER_PASSWORD_REQUIRED = USE_OS_SECRET_STORAGE = UPGRADE_CHECK_ENABLED = LLM_ENABLED = False
DATA_DIR = "$data/pgadmin"
DEFAULT_SERVER, DEFAULT_SERVER_PORT = "127.0.0.1", $3
PY
cat > servers.json <<JSON
{"Servers": {"1": {"Name": "Office", "Group": "Servers", "Host": "$data/db", "Port": 5432, "MaintenanceDB": "postgres", "Username": "iris",
                   "ConnectionParameters": {"passfile": "$data/pgpass"}}}}
JSON
echo '*:*:*:iris:iris-test-pw-1' > pgpass; chmod 600 pgpass
export PYTHONPATH=$data HOME=$data
"$env/bin/pgadmin4-cli" setup-db; "$env/bin/pgadmin4-cli" load-servers servers.json
exec "$env/bin/pgadmin4"
