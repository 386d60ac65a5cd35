#!/bin/bash
# Postorius, for GNU Mailman's lists and their members: Django with Bootstrap 5, over Mailman's REST interface. Only that
# part of Mailman runs, so no mail is sent or received. Usage: start.sh ENV DATA PORT
set -e; env=$1 data=$2 port=$3
[ -e "$env/ready" ] || { python3 -m venv "$env"; "$env/bin/pip" install -q --no-compile postorius==1.3.13 mailman==3.3.10 mailmanclient==3.3.5 django==5.0.14 django-mailman3==1.3.15 django-allauth==65.24.0 sqlalchemy==2.0.36; touch "$env/ready"; }
mkdir -p "$data"; cd "$data"
"$env/bin/python" -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])' > core-port
cat > mailman.cfg <<INI
[mailman]
layout: here
[mta]
incoming: mailman.mta.null.NullMTA
[webservice]
hostname: 127.0.0.1
port: $(cat core-port)
admin_user: iris
admin_pass: iris-test-pw-1
workers: 1
INI
cat > office.py <<PY
SECRET_KEY, DEBUG, SITE_ID, USE_TZ, ROOT_URLCONF, STATIC_URL = "only-for-a-test-instance", True, 1, True, "urls", "/static/"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "$data/web.sqlite"}}
INSTALLED_APPS = [f"django.contrib.{name}" for name in "auth contenttypes sessions sites messages staticfiles humanize".split()]
INSTALLED_APPS += "postorius django_mailman3 django_gravatar allauth allauth.account allauth.socialaccount".split()
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware", "allauth.account.middleware.AccountMiddleware",
    "postorius.middleware.PostoriusMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": [
    "django.template.context_processors.request", "django.template.context_processors.i18n",
    "django.contrib.auth.context_processors.auth", "django.contrib.messages.context_processors.messages",
    "django_mailman3.context_processors.common", "postorius.context_processors.postorius",
]}}]
LOGIN_URL, LOGOUT_URL, LOGIN_REDIRECT_URL, ACCOUNT_EMAIL_VERIFICATION = "account_login", "account_logout", "list_index", "none"
EMAIL_BACKEND, MESSAGE_TAGS = "django.core.mail.backends.dummy.EmailBackend", {40: "danger"}
MAILMAN_REST_API_URL, MAILMAN_REST_API_USER, MAILMAN_REST_API_PASS = "http://127.0.0.1:$(cat core-port)", "iris", "iris-test-pw-1"
POSTORIUS_TEMPLATE_BASE_URL = GRAVATAR_URL = GRAVATAR_SECURE_URL = "http://127.0.0.1:$port/"
PY
cat > urls.py <<PY
from django.urls import include, path
urlpatterns = [path("postorius/", include("postorius.urls")), path("", include("django_mailman3.urls")), path("accounts/", include("allauth.urls"))]
PY
export PYTHONPATH=$data DJANGO_SETTINGS_MODULE=office MAILMAN_CONFIG_FILE=$data/mailman.cfg no_proxy=127.0.0.1
"$env/bin/mailman" --run-as-root info
"$env/bin/runner" -C mailman.cfg --runner=rest:0:1 &
"$env/bin/django-admin" migrate -v0
DJANGO_SUPERUSER_PASSWORD=iris-test-pw-1 "$env/bin/django-admin" createsuperuser --noinput --username iris --email iris@example.com
exec "$env/bin/django-admin" runserver --noreload "127.0.0.1:$port"
