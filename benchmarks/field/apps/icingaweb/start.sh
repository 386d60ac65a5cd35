#!/bin/bash
# Icinga Web 2, for its users, groups and announcements: PHP with jQuery, in columns that load and refresh in place, over
# PostgreSQL. Nothing is monitored. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
  touch "$env/ready"
}
[ -e "$env/ready" ] || unpack 'icingaweb2=2.11.4*' php-cli php-intl php-mbstring php-pgsql postgresql-15
mkdir -p "$data"/{db,tmp,etc,storage}; cd "$data"; site=$root/usr/share/icingaweb2
sed -i "s#'/usr/share/php/#'$root/usr/share/php/#" "$site/public/index.php"
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3 PGHOST=$data/db PGUSER=icinga
export ICINGAWEB_CONFIGDIR=$data/etc ICINGAWEB_STORAGEDIR=$data/storage ICINGAWEB_LIBDIR=$root/usr/share/icinga-php
PATH=$root/usr/lib/postgresql/15/bin:/usr/lib/postgresql/15/bin:$PATH
owner=(); if [ "$(id -u)" = 0 ]; then chown nobody db; owner=(setpriv --reuid nobody --regid nogroup --clear-groups); fi  # PostgreSQL will not run as root.
"${owner[@]}" initdb -D db -U icinga -E UTF8 --no-locale --no-sync -A trust
"${owner[@]}" postgres -D db -k "$data/db" -c listen_addresses= -c fsync=off &
until pg_isready -q; do kill -0 $!; sleep 0.2; done
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d include_path=".:$root/usr/share/php" -d date.timezone=UTC)
php+=(-d session.save_path="$data/tmp" -d session.gc_maxlifetime=36000 -d sys_temp_dir="$data/tmp")
for name in ctype dom gettext iconv intl mbstring pdo pdo_pgsql pgsql posix xml; do php+=(-d extension=$name); done
createdb icinga; psql -qf "$site/schema/pgsql.schema.sql"
psql -qc "insert into icingaweb_user values ('iris', 1, '$("${php[@]}" -r 'echo password_hash("iris-test-pw-1", PASSWORD_DEFAULT);')')"
printf '%s\n' '[db]' 'type = db' 'db = pgsql' "host = \"$data/db\"" 'port = 5432' 'dbname = icinga' 'username = icinga' 'password = unused' > etc/resources.ini
printf '%s\n' '[global]' 'config_resource = db' '[logging]' 'log = php' 'level = ERROR' > etc/config.ini
printf '%s\n' '[office]' 'backend = db' 'resource = db' | tee etc/groups.ini > etc/authentication.ini
printf '%s\n' '[Administrators]' 'users = iris' 'permissions = "*"' > etc/roles.ini
exec "${php[@]}" -S "127.0.0.1:$port" -t "$site/public" "$site/public/index.php"
