#!/bin/bash
# Adminer, over an SQLite file of orders: server-rendered PHP, with a little plain JavaScript. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
[ -e "$env/ready" ] || {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 adminer php-cli php-sqlite3
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"; touch "$env/ready"
}
mkdir -p "$data"/{site,sessions}; cd "$data"
python3 - <<'PY'
import sqlite3

with sqlite3.connect("site/shop.db") as db:
    db.executescript("""
        create table suppliers (id integer primary key, name varchar(60) not null unique, city varchar(40), phone varchar(20));
        create table products (id integer primary key, name varchar(60) not null unique, price numeric not null check (price > 0), shelf varchar(10));
        create table vouchers (id integer primary key, code varchar(20) not null, holder varchar(40));
    """)
    for name in ("Birch Paper", "Birch Paper North", "Delta Inks", "Delta Inks Export", "Holm Desks", "Holmes Lighting", "Otter Post", "Pine Packaging"):
        db.execute("insert into suppliers (name, city, phone) values (?, 'Leeds', '555 0100')", [name])
    for name in ("Stapler", "Stapler refill", "Desk lamp", "Desk lamp bulb", "Ring binder", "Ring binder wide", "Notebook", "Notebook lined"):
        db.execute("insert into products (name, price, shelf) values (?, 5, 'A1')", [name])
    for code in ("SPRING", "SPRING-STAFF", "WELCOME", "WELCOME-BACK", "SCHOOL", "SCHOOLS-EXTRA", "FAIR", "FAIRTRADE"):
        db.execute("insert into vouchers (code, holder) values (?, 'Front desk')", [code])
PY
cat > site/index.php <<PHP
<?php
function adminer_object() {  // SQLite has no accounts, so Adminer checks the password itself.
  class Office extends Adminer {
    function credentials() { return ['', '', '']; }
    function login(\$login, \$password) { return \$login === 'iris' && \$password === 'iris-test-pw-1'; }
    function head() { echo script('verifyVersion = function () {};'); return true; }  // No update check.
  }
  return new Office;
}
include '$root/usr/share/adminer/adminer.php';
PHP
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3
exec "$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d extension=sqlite3 -d extension=ctype -d display_errors=0 \
  -d session.save_path="$data/sessions" -d session.gc_probability=0 -d sys_temp_dir="$data" -S "127.0.0.1:$port" -t site
