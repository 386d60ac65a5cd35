#!/bin/bash
# Calibre-Web, a book catalogue: Flask pages with Bootstrap 3, typeahead and TinyMCE. Usage: start.sh ENV DATA PORT
set -e; env=$1 data=$2
[ -e "$env/ready" ] || {
  python3 -m venv "$env"; "$env/bin/pip" install -q --no-compile calibreweb==0.6.27
  cd "$env"; apt-get download -qq calibre  # Only for the schema of an empty library.
  dpkg --fsys-tarfile calibre_*.deb | tar -xO ./usr/share/calibre/metadata_sqlite.sql > library.sql; rm calibre_*.deb; touch ready
}
mkdir -p "$data/library"; cd "$data"; export CALIBRE_DBPATH=$data CALIBRE_PORT=$3 CACHE_DIRECTORY=$data/cache HOME=$data
"$env/bin/cps" -d > /dev/null || true  # A dry run makes the settings database.
"$env/bin/python" - "$env" "$3" <<'PY'
import os, sqlite3, sys, uuid
from werkzeug.security import generate_password_hash

with sqlite3.connect("library/metadata.db") as db:
    db.create_function("title_sort", 1, str)
    db.create_function("uuid4", 0, lambda: str(uuid.uuid4()))
    db.executescript(open(sys.argv[1] + "/library.sql").read())
    db.execute("insert into library_id (uuid) values (uuid4())")
    authors = ["Mara Quill", "Tomas Reed", "Ines Vale"]
    db.executemany("insert into authors (name, sort) values (?, ?)", [(a, ", ".join(a.split()[::-1])) for a in authors])
    titles = ["Plain Bookkeeping", "Plain Bookkeeping Workbook", "Better Meetings", "Better Meetings Online", "Hiring Well",
              "Hiring Well Abroad", "Office Plants", "Office Plants in Winter", "Fair Contracts", "Clear Letters"]
    for n, title in enumerate(titles, 1):
        author = authors[n % 3]
        os.makedirs("library/" + (path := f"{author}/{title} ({n})"))
        db.execute("insert into books (title, author_sort, path) values (?, ?, ?)", (title, ", ".join(author.split()[::-1]), path))
        db.execute("insert into books_authors_link (book, author) values (?, ?)", (n, n % 3 + 1))
with sqlite3.connect("app.db") as db:
    db.execute("update settings set config_calibre_dir = ?, config_port = ?", (os.path.abspath("library"), sys.argv[2]))
    db.execute("update user set name = 'iris', password = ? where name = 'admin'", [generate_password_hash("iris-test-pw-1")])
    for name in ("Reception", "New staff", "New staff abroad", "Book club"):
        db.execute("insert into shelf (uuid, name, is_public, user_id) values (?, ?, 0, 1)", (str(uuid.uuid4()), name))
PY
exec "$env/bin/cps" -i 127.0.0.1
