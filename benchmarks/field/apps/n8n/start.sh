#!/bin/bash
# n8n, an editor of workflows: a Vue single-page application with Element Plus. No workflow runs. Installing it compiles
# one module, which needs a C++ compiler and Node's headers. Usage: start.sh ENV DATA PORT
set -e; env=$1 data=$2 port=$3
if [ ! -e "$env/ready" ]; then
  mkdir -p "$env"; echo '{"overrides": {"xlsx": "0.18.5"}}' > "$env/package.json"  # Its own xlsx is not on npm.
  npm install --prefix "$env" --no-audit --no-fund --ignore-scripts --legacy-peer-deps n8n@1.64.3
  npm_config_nodedir=$(node -p 'path.resolve(process.execPath, "../..")') npm_config_build_from_source=true npm rebuild --prefix "$env" sqlite3
  touch "$env/ready"
fi
mkdir -p "$data"; cd "$data"
export N8N_USER_FOLDER=$data N8N_LISTEN_ADDRESS=127.0.0.1 N8N_HOST=127.0.0.1 N8N_PORT=$port N8N_SECURE_COOKIE=false
export N8N_DIAGNOSTICS_ENABLED=false N8N_VERSION_NOTIFICATIONS_ENABLED=false N8N_TEMPLATES_ENABLED=false N8N_PERSONALIZATION_ENABLED=false
export N8N_LICENSE_AUTO_RENEW_ENABLED=false N8N_COMMUNITY_PACKAGES_ENABLED=false N8N_HIRING_BANNER_ENABLED=false
exec node "$env/node_modules/n8n/bin/n8n" start
