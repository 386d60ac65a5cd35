#!/bin/bash
# Tiny Tiny RSS, a news reader: PHP with Dojo's trees, menus and dialogs, over PostgreSQL. Its updater does not run, so
# no feed is fetched. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
  touch "$env/ready"
}
[ -e "$env/ready" ] || unpack 'tt-rss=21~git20210204*' dbconfig-no-thanks php-cgi php-cli php-pgsql postgresql-15
mkdir -p "$data"/{db,tmp,cache/{images,upload,export,feeds}}; cd "$data"; site=$root/usr/share/tt-rss/www
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3 PGHOST=$data/db PGUSER=news TTRSS_CONFIG=$data/config.php
PATH=$root/usr/lib/postgresql/15/bin:/usr/lib/postgresql/15/bin:$PATH
owner=(); if [ "$(id -u)" = 0 ]; then chown nobody db; owner=(setpriv --reuid nobody --regid nogroup --clear-groups); fi  # PostgreSQL will not run as root.
"${owner[@]}" initdb -D db -U news -E UTF8 --no-locale --no-sync -A trust
"${owner[@]}" postgres -D db -k "$data/db" -c listen_addresses= -c fsync=off &
until pg_isready -q; do kill -0 $!; sleep 0.2; done
createdb news; psql -qf "$root/usr/share/tt-rss/schema/ttrss_schema_pgsql.sql"
echo "<?php \$dbtype = 'pgsql'; \$dbserver = '$data/db'; \$dbport = ''; \$dbuser = \$dbname = 'news'; \$dbpass = '';" > database.php
sed -e "s|/etc/tt-rss|$data|; s|/var/lib/tt-rss|$data/tmp|; s|/var/cache/tt-rss|$data/cache|; s|%SELF_URL_PATH|http://127.0.0.1:$port/|" \
    -e "/CHECK_FOR_UPDATES/s/true/false/; s/'syslog')/'')/" "$root/etc/tt-rss/config.php" > config.php
rm -f "$site/config.php"; echo "<?php require_once getenv('TTRSS_CONFIG');" > "$site/config.php"
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d include_path=".:$root/usr/share/php:/usr/share/php" -d display_errors=0 -d date.timezone=UTC)
for name in ctype dom fileinfo iconv intl mbstring pdo pdo_pgsql pgsql xml; do php+=(-d extension=$name); done
exec "${php[@]}" -S "127.0.0.1:$port" -t "$site"
