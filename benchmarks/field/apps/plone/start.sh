#!/bin/bash
# Plone with its classic interface, an intranet: Zope's pages with Patternslib, TinyMCE and Select2.
# Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile Plone==6.2.2 plone.app.layout==6.0.2 plone.app.users==4.0.0 Zope==6.3; touch "$1/ready"; }
"$1/bin/mkwsgiinstance" -d "$2" -u iris:iris-test-pw-1; cd "$2"
sed -i "s/^port = .*/port = $3/; s/^host = .*/host = 127.0.0.1/" etc/zope.ini
exec "$1/bin/runwsgi" etc/zope.ini
