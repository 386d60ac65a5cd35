#!/bin/bash
# A small Django project with the Unfold admin theme: Tailwind, Alpine.js and Select2. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile django-unfold==0.91.0 django==5.2.20; touch "$1/ready"; }
mkdir -p "$2/office"; cd "$2"; export PATH=$1/bin:$PATH PYTHONPATH=$2 DJANGO_SETTINGS_MODULE=settings
cat > settings.py <<'PY'
DEBUG, SECRET_KEY, ROOT_URLCONF, STATIC_URL, TIME_ZONE = True, "only-for-a-test-instance", "urls", "/static/", "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = ["unfold", *(f"django.contrib.{name}" for name in "admin auth contenttypes sessions messages staticfiles".split()), "office"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "office.db", "OPTIONS": {"init_command": "pragma synchronous=off"}}}
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": [
    "django.template.context_processors.request", "django.contrib.auth.context_processors.auth", "django.contrib.messages.context_processors.messages",
]}}]
PY
cat > urls.py <<'PY'
from django.contrib import admin
from django.urls import path

urlpatterns = [path("admin/", admin.site.urls)]
PY
touch office/__init__.py
cat > office/models.py <<'PY'
from django.db import models


class Customer(models.Model):
    name = models.CharField(max_length=60, unique=True)
    city = models.CharField(max_length=40)
    phone = models.CharField(max_length=20)

    def __str__(self):
        return self.name


class Project(models.Model):
    name = models.CharField(max_length=60, unique=True)
    customer = models.ForeignKey(Customer, models.PROTECT)
    stage = models.CharField(max_length=20, choices=[(name.lower(), name) for name in ("Offered", "Planned", "Running", "Paused", "Closed")])
    due = models.DateField()

    def __str__(self):
        return self.name
PY
cat > office/admin.py <<'PY'
from django.contrib import admin
from unfold.admin import ModelAdmin

from .models import Customer, Project

admin.site.register(Customer, ModelAdmin, list_display=["name", "city", "phone"], search_fields=["name"], ordering=["name"])
admin.site.register(
    Project, ModelAdmin, list_display=["name", "customer", "stage", "due"], search_fields=["name"], ordering=["name"],
    list_filter=["stage"], autocomplete_fields=["customer"],
)
PY
django-admin migrate -v0 --run-syncdb
django-admin shell -v0 -c '
from django.contrib.auth.models import User
from office.models import Customer, Project

User.objects.create_superuser("iris", "iris@example.com", "iris-test-pw-1")
names = ("Alder Foods", "Alder Foods North", "Birch Print", "Silver Birch Print", "Holm Travel", "Holm Travel Group", "Rowan Legal", "Rowan Legal Aid")
customers = [Customer.objects.create(name=name, city=("Leeds", "York", "Bath")[n % 3], phone=f"555 01{n}4") for n, name in enumerate(names)]
for n, name in enumerate(("Heron", "Heron II", "Goldfinch", "Finch", "Swift", "Swift pilot", "Wren", "Wren review")):
    Project.objects.create(name=name, customer=customers[n * 3 % 8], stage=("running", "closed")[n % 2], due=f"2025-0{n + 1}-15")
'
exec django-admin runserver --noreload "127.0.0.1:$3"
