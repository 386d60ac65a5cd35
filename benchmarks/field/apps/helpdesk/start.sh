#!/bin/bash
# django-helpdesk, for support tickets: Bootstrap, and DataTables with rows from the server. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile django-helpdesk==2.6.1 'django==5.2.*'; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"; PATH=$1/bin:$PATH
django-admin startproject office .
cat >> office/settings.py <<PY
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize", "rest_framework", "helpdesk"]
SITE_ID = 1
LOGIN_URL, LOGIN_REDIRECT_URL = "/login/", "/tickets/"
HELPDESK_TEAMS_MODE_ENABLED = False
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
PY
cat >> office/urls.py <<PY
from django.urls import include
urlpatterns += [path("", include("helpdesk.urls"))]
PY
python manage.py migrate -v 0
python manage.py loaddata -v 0 emailtemplate.json
python manage.py shell -v 0 -c "
User.objects.create_superuser('iris', 'iris@example.com', 'iris-test-pw-1')
for name in 'north', 'north2', 'south', 'west': User.objects.create_user(name, is_staff=True)
queues = [Queue.objects.create(title=name, slug=name.lower()) for name in ('Billing', 'Hardware', 'Network')]
for n in range(1, 41): Ticket.objects.create(title=f'Printer {n} jams', description='Paper', queue=queues[n % 3], submitter_email=f'desk{n}@example.com')"
exec python manage.py runserver --noreload "127.0.0.1:$3"
