#!/bin/bash
# Mezzanine, a blog and its pages: Django with the Grappelli skin, jQuery UI and a TinyMCE editor in a frame.
# Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile mezzanine==6.1.1 django==4.2.30 'setuptools<80'; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"; PATH=$1/bin:$PATH
mezzanine-project office .
cat >> office/local_settings.py <<PY
ALLOWED_HOSTS = ["127.0.0.1"]
TIME_ZONE = "UTC"
BLOG_SLUG = "blog"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
PY
python manage.py migrate -v 0
python manage.py shell -c "
from django.contrib.auth.models import User
from django.contrib.sites.models import Site
Site.objects.update_or_create(pk=1, defaults={'domain': '127.0.0.1:$3', 'name': 'Office'})
User.objects.create_superuser('iris', 'iris@example.com', 'iris-test-pw-1')"
exec python manage.py runserver --noreload "127.0.0.1:$3"
