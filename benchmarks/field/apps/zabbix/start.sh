#!/bin/bash
# Zabbix's front end, for an inventory of monitored computers: PHP with jQuery and dialogs, over PostgreSQL. Its
# monitoring server does not run, so nothing is polled. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
  touch "$env/ready"
}
[ -e "$env/ready" ] || unpack 'zabbix-frontend-php=1:6.0.14*' zabbix-server-pgsql php-cli php-pgsql postgresql-15
mkdir -p "$data"/{db,tmp}; cd "$data"; site=$root/usr/share/zabbix
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3 PGHOST=$data/db PGUSER=zabbix
PATH=$root/usr/lib/postgresql/15/bin:/usr/lib/postgresql/15/bin:$PATH
owner=(); if [ "$(id -u)" = 0 ]; then chown nobody db; owner=(setpriv --reuid nobody --regid nogroup --clear-groups); fi  # PostgreSQL will not run as root.
"${owner[@]}" initdb -D db -U zabbix -E UTF8 --no-locale --no-sync -A trust
"${owner[@]}" postgres -D db -k "$data/db" -c listen_addresses= -c fsync=off &
until pg_isready -q; do kill -0 $!; sleep 0.2; done
createdb zabbix; zcat "$root"/usr/share/zabbix-server-pgsql/{schema,images,data}.sql.gz | psql -q
sed -i "s|'/etc/zabbix/zabbix.conf.php'|SITE_CONFIG|" "$site/include/classes/core/CConfigFile.php"
echo "<?php define('SITE_CONFIG', '$data/zabbix.conf.php');" > paths.php
cat > zabbix.conf.php <<PHP
<?php
\$DB = ['TYPE' => 'POSTGRESQL', 'SERVER' => '$data/db', 'PORT' => '0', 'DATABASE' => 'zabbix', 'USER' => 'zabbix', 'PASSWORD' => '', 'SCHEMA' => '', 'ENCRYPTION' => false, 'DOUBLE_IEEE754' => true];
\$ZBX_SERVER = '127.0.0.1'; \$ZBX_SERVER_PORT = '0'; \$ZBX_SERVER_NAME = 'Office';
PHP
psql -qc 'update config set server_check_interval = 0'
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d display_errors=0 -d date.timezone=UTC -d memory_limit=256M -d session.save_path="$data/tmp")
for name in bcmath ctype dom gd gettext mbstring pgsql sockets xml xmlreader xmlwriter; do php+=(-d extension=$name); done
exec "${php[@]}" -d auto_prepend_file="$data/paths.php" -S "127.0.0.1:$port" -t "$site"
