#!/bin/bash
# sqlite-web, a browser for one SQLite database: Flask pages with Bootstrap and jQuery. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile sqlite-web==0.8.2 flask==3.1.3 peewee==4.5.6; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
"$1/bin/python" - <<'PY'
import sqlite3

with sqlite3.connect("office.db") as db:
    db.execute("create table stock (id integer primary key, item varchar(40) not null unique, shelf varchar(10), quantity integer not null)")
    db.execute("create table suppliers (id integer primary key, name varchar(40) not null unique, city varchar(40), phone varchar(20))")
    for n, item in enumerate(("Stapler", "Stapler refill", "Desk lamp", "Lamp", "Ring binder", "Ring binder wide", "Notebook", "Notebook lined")):
        db.execute("insert into stock values (null, ?, ?, ?)", (item, f"A{n % 3 + 1}", 20 + 5 * n))
    for n, name in enumerate(("Heron", "Heron & Sons", "Goldfinch", "Finch", "Swift", "Swift Paper", "Wren", "Wren Supplies")):
        db.execute("insert into suppliers values (null, ?, ?, ?)", (name, ("Leeds", "York", "Bath")[n % 3], f"555 01{n}4"))
PY
SQLITE_WEB_PASSWORD=iris-test-pw-1 exec "$1/bin/sqlite_web" --no-browser --password --host 127.0.0.1 --port "$3" office.db
