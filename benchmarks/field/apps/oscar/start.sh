#!/bin/bash
# Oscar, a shop, with its staff dashboard: Django pages with Bootstrap, Select2 and TinyMCE. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile django-oscar==4.2.1 django==5.2.20 django-treebeard==7.0.3 sorl-thumbnail==12.11.0; touch "$1/ready"; }
mkdir -p "$2/templates/oscar"; cd "$2"; export PATH=$1/bin:$PATH PYTHONPATH=$2 DJANGO_SETTINGS_MODULE=settings
cat > settings.py <<'PY'
import oscar
from oscar.defaults import *

DEBUG, SECRET_KEY, SITE_ID, ROOT_URLCONF, TIME_ZONE = True, "only-for-a-test-instance", 1, "urls", "UTC"
STATIC_URL, MEDIA_URL, MEDIA_ROOT = "/static/", "/media/", "media"
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db", "ATOMIC_REQUESTS": True, "OPTIONS": {"init_command": "pragma synchronous=off"}}}
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware", "oscar.apps.basket.middleware.BasketMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": ["templates"], "APP_DIRS": True, "OPTIONS": {"context_processors": [
    "django.template.context_processors.request", "django.template.context_processors.i18n", "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages", "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout", "oscar.core.context_processors.metadata",
]}}]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
OSCAR_INITIAL_ORDER_STATUS = "Pending"
OSCAR_ORDER_STATUS_PIPELINE = {"Pending": ("Packed", "Packed in part", "On hold", "Cancelled"), "Packed": (), "Packed in part": (), "On hold": (), "Cancelled": ()}
PY
cat > urls.py <<'PY'
from django.apps import apps
from django.urls import include, path

urlpatterns = [path("i18n/", include("django.conf.urls.i18n")), path("", include(apps.get_app_config("oscar").urls[0]))]
PY
# Use Oscar's own copy of jQuery, not a CDN's.
echo '{% extends "oscar/base.html" %}{% load static %}{% block cdn_scripts %}<script src="{% static "oscar/js/jquery/jquery.min.js" %}"></script>{% endblock %}' > templates/oscar/base.html
[ -e "$1/empty.db" ] || { django-admin migrate -v0; cp shop.db "$1/empty.db"; }
cp "$1/empty.db" shop.db
django-admin shell -v0 -c '
from decimal import Decimal
from django.contrib.auth.models import User
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import ProductClass
from oscar.apps.basket.models import Basket
from oscar.apps.partner.models import Partner
from oscar.apps.partner.strategy import Default
from oscar.test.factories import create_order, create_product

User.objects.create_superuser("iris", "iris@example.com", "iris-test-pw-1")
ProductClass.objects.create(name="Stationery")
for name in ("Paper", "Paper clips", "Pens", "Pencils", "Filing"):
    create_from_breadcrumbs(name)
for name in ("Birch Supplies", "Birch Supplies North", "Delta Trading", "Holm Wholesale"):
    Partner.objects.create(name=name)
for n, title in enumerate(("Stapler", "Stapler refill", "Desk lamp", "Desk lamp bulb", "Ring binder", "Ring binder wide", "Notebook", "Notebook lined")):
    product = create_product(upc=f"7100{n}", title=title, product_class="Stationery", partner_name="Delta Trading", partner_sku=f"DT-{n}", price=Decimal("5.00"), num_in_stock=50)
    product.categories.add(create_from_breadcrumbs("Desk"))
for number in ("20417", "20471", "204170", "20533", "20538", "20640", "20646", "20719"):
    basket = Basket.objects.create()
    basket.strategy = Default()
    basket.add_product(product)
    create_order(number=number, basket=basket, guest_email="buyer@example.com")
'
exec django-admin runserver --noreload "127.0.0.1:$3"
