#!/bin/bash
# doccano, for labelling texts: a Vue single-page application (Nuxt, Vuetify) over Django. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile doccano==1.8.4 'setuptools<80' 'numpy<2' 'marshmallow<4'; touch "$1/ready"; }
mkdir -p "$2"; export DOCCANO_HOME=$2 SECRET_KEY=only-for-a-test-instance
[ -e "$1/db.sqlite3" ] || { "$1/bin/doccano" init; "$1/bin/doccano" createuser --username iris --password iris-test-pw-1 --email iris@example.com; cp "$2/db.sqlite3" "$1/"; }
cp "$1/db.sqlite3" "$2/"; cd "$1"/lib/python*/site-packages/backend
# A project's home page would load a video player from the internet.
grep -rl --include='*.js' 'youtube.com/iframe_api' . | while read -r file; do sed -i 's|//www.youtube.com/iframe_api|//127.0.0.1:0/no-player|g' "$file"; rm -f "$file".{gz,br}; done
# Its own "webserver" command listens on every address.
export STANDALONE=True DJANGO_SETTINGS_MODULE=config.settings.production DATABASE_URL=sqlite:///$2/db.sqlite3 MEDIA_ROOT=$2/media
exec "$1/bin/gunicorn" --bind "127.0.0.1:$3" --threads 4 config.wsgi
