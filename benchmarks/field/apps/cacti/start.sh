#!/bin/bash
# Cacti, for an inventory of network devices and their sites: PHP with jQuery UI's menus and pages loaded in place, over
# MariaDB. Its poller does not run. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
  touch "$env/ready"
}
[ -e "$env/ready" ] || unpack 'cacti=1.2.24*' dbconfig-no-thanks php-cli mariadb-server
mkdir -p "$data"/{db,tmp}; cd "$data"; site=$root/usr/share/cacti/site
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3 CACTI_CONFIG=$data/config.php
db=(--no-defaults --basedir="$root/usr" --datadir="$data/db" --user="$(id -un)" --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0)
sql=("$root/usr/bin/mariadb" --no-defaults -S db.sock -u root)
"$root/usr/bin/mariadb-install-db" "${db[@]}" --force --skip-test-db --auth-root-authentication-method=normal
"$root/usr/sbin/mariadbd" "${db[@]}" --skip-networking --socket="$data/db.sock" &
until "${sql[@]}" -e 'create database cacti' 2> /dev/null; do kill -0 $!; sleep 0.2; done
"${sql[@]}" cacti < "$root/usr/share/doc/cacti/cacti.sql"
"${sql[@]}" cacti <<SQL
update version set cacti = '$(cat "$site/include/cacti_version")';
update user_auth set username = 'iris', password = md5('iris-test-pw-1'), must_change_password = '' where username = 'admin';
replace into settings values ('path_cactilog', '$data/cacti.log'), ('selected_theme', 'modern');
SQL
cat > config.php <<PHP
<?php
\$database_type = 'mysql'; \$database_default = 'cacti'; \$database_hostname = 'localhost'; \$database_port = '3306';
\$database_username = 'root'; \$database_password = ''; \$database_ssl = false;
\$poller_id = 1; \$url_path = '/'; \$cacti_session_name = 'Cacti'; \$path_csrf_secret = '$data/csrf-secret.php';
PHP
rm -f "$site/include/config.php"; echo "<?php require getenv('CACTI_CONFIG');" > "$site/include/config.php"
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d include_path=".:$root/usr/share/php:/usr/share/php" -d display_errors=0 -d date.timezone=UTC)
php+=(-d pdo_mysql.default_socket="$data/db.sock" -d session.save_path="$data/tmp" -d session.gc_maxlifetime=36000 -d memory_limit=512M)
for name in ctype dom gd gettext gmp iconv mbstring mysqlnd pdo pdo_mysql posix simplexml sockets xml; do php+=(-d extension=$name); done
exec "${php[@]}" -S "127.0.0.1:$port" -t "$site"
