#!/bin/bash
# Directus, a studio for an office's own tables: a Vue single-page application over Node and PostgreSQL. Installing it
# compiles one module, which needs a C++ compiler and Node's headers. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 "$@"
  mkdir -p "$root"; find "$env/debs" -name "*.deb" -exec dpkg -x {} "$root" \;; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
}
if [ ! -e "$env/ready" ]; then
  unpack postgresql-15
  npm install --prefix "$env" --no-audit --no-fund --ignore-scripts directus@10.13.4
  npm_config_nodedir=$(node -p 'path.resolve(process.execPath, "../..")') npm_config_build_from_source=true npm rebuild --prefix "$env" isolated-vm
  touch "$env/ready"
fi
mkdir -p "$data"/{db,uploads,extensions}; cd "$data"
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PGHOST=$data/db PGUSER=office
PATH=$root/usr/lib/postgresql/15/bin:/usr/lib/postgresql/15/bin:$PATH
owner=(); if [ "$(id -u)" = 0 ]; then chown nobody db; owner=(setpriv --reuid nobody --regid nogroup --clear-groups); fi  # PostgreSQL will not run as root.
"${owner[@]}" initdb -D db -U office -E UTF8 --no-locale --no-sync -A trust
"${owner[@]}" postgres -D db -k "$data/db" -c listen_addresses= -c fsync=off &
until pg_isready -q; do kill -0 $!; sleep 0.2; done
createdb office; echo '{}' > package.json
export HOST=127.0.0.1 PORT=$port PUBLIC_URL=http://127.0.0.1:$port TELEMETRY=false LOG_LEVEL=warn SECRET=only-for-a-test-instance-0123456789
export DB_CLIENT=pg DB_HOST=$data/db DB_PORT=5432 DB_DATABASE=office DB_USER=office DB_PASSWORD=unused
export ADMIN_EMAIL=iris@example.com ADMIN_PASSWORD=iris-test-pw-1
directus=(node "$env/node_modules/@directus/api/dist/cli/run.js")  # The `directus` command is this, after a check for updates.
"${directus[@]}" bootstrap
exec "${directus[@]}" start
