#!/bin/bash
# Actual Budget, for accounts and budgets: React over a database in the browser, which a worker syncs with a Node server.
# Installing it compiles one module, which needs a C++ compiler. Usage: start.sh ENV DATA PORT
set -e; PATH=$1/node/bin:$PATH
if [ ! -e "$1/ready" ]; then
  micromamba create -q -y -p "$1/node" -c conda-forge nodejs=22.22.3
  npm install --prefix "$1" --no-audit --no-fund --ignore-scripts @actual-app/sync-server@26.9.0 @actual-app/api@26.9.0
  npm_config_nodedir=$1/node npm_config_build_from_source=true npm rebuild --prefix "$1" better-sqlite3
  touch "$1/ready"
fi
# It allows 500 requests a minute, with no setting for that. The trial's browsers, each with an empty cache, make more.
grep -rlZ --include='*.js' 'max: 500,' "$1/node_modules/@actual-app/sync-server/build" | xargs -0r sed -i 's/max: 500,/max: 50000,/'
mkdir -p "$2"; cd "$2"
export ACTUAL_DATA_DIR=$2 ACTUAL_HOSTNAME=127.0.0.1 ACTUAL_PORT=$3
exec "$1/node_modules/.bin/actual-server"
