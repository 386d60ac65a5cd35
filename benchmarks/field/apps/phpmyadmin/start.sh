#!/bin/bash
# phpMyAdmin over MariaDB: PHP with jQuery, Bootstrap and pages loaded in place. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
  touch "$env/ready"
}
[ -e "$env/ready" ] || unpack 'phpmyadmin=4:5.2.1*' php-cli mariadb-server-core mariadb-server mariadb-client-core dbconfig-no-thanks
mkdir -p "$data"/{db,tmp}; cd "$data"; site=$root/usr/share/phpmyadmin
sed -i "s|'/etc/phpmyadmin/config.inc.php'|getenv('PMA_CONFIG')|" "$site/libraries/vendor_config.php"
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3 PMA_CONFIG=$data/config.inc.php
db=(--no-defaults --basedir="$root/usr" --datadir="$data/db" --user="$(id -un)" --innodb-log-file-size=8M)
"$root/usr/bin/mariadb-install-db" "${db[@]}" --force --skip-test-db --auth-root-authentication-method=normal
printf '%s\n' 'create database office;' "grant all on office.* to iris@localhost identified by 'iris-test-pw-1';" > init.sql
"$root/usr/sbin/mariadbd" "${db[@]}" --skip-networking --socket="$data/db.sock" --init-file="$data/init.sql" &
until "$root/usr/bin/mariadb" --no-defaults -S db.sock -u root office -e '' 2> /dev/null; do kill -0 $!; sleep 0.2; done
cat > config.inc.php <<PHP
<?php
\$cfg['Servers'][1] = ['host' => 'localhost', 'socket' => '$data/db.sock'];
\$cfg['blowfish_secret'] = 'only-for-a-test-instance-0123456';
\$cfg['TempDir'] = '$data/tmp';
\$cfg['VersionCheck'] = false;
\$cfg['SendErrorReports'] = 'never';
\$cfg['LoginCookieValidity'] = 36000;
PHP
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d include_path=".:$root/usr/share/php:/usr/share/php" -d display_errors=0 -d session.save_path="$data/tmp" -d session.gc_maxlifetime=36000)
for name in ctype dom iconv mbstring mysqlnd mysqli tokenizer xml; do php+=(-d extension=$name); done
exec "${php[@]}" -S "127.0.0.1:$port" -t "$site"
