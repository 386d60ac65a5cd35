#!/bin/bash
# Wagtail, a content manager: Django pages with Stimulus, a React sidebar and a Draft.js editor. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q wagtail==8.0.1; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"; export PATH=$1/bin:$PATH
wagtail start museum .
cat >> museum/settings/dev.py <<PY
WAGTAIL_ENABLE_UPDATE_CHECK = WAGTAIL_ENABLE_WHATS_NEW_BANNER = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
PY
cat >> home/models.py <<PY

from wagtail.fields import RichTextField

HomePage.max_count = 1


class Article(Page):
    summary = models.CharField(max_length=80)
    body = RichTextField(blank=True)
    content_panels = Page.content_panels + ["summary", "body"]
PY
echo '<h1>{{ page.title }}</h1><p>{{ page.summary }}</p>{{ page.body|safe }}' > home/templates/home/article.html
python manage.py makemigrations -v0 home; python manage.py migrate -v0
python manage.py shell -c '
from django.contrib.auth.models import User
from home.models import Article, HomePage
from wagtail.models import Site

User.objects.create_superuser("iris", "iris@example.com", "iris-test-pw-1")
Site.objects.update(hostname="127.0.0.1", port='"$3"')
for title in ("Tickets", "Tickets for groups", "Opening hours", "Opening hours in winter", "Cafe", "Cloakroom", "Summer fair",
              "Summer fair photos", "Night tour", "Night tour for children", "Easter trail", "Book sale"):
    HomePage.objects.get().add_child(instance=Article(title=title, summary="To be written.", body="<p>Ask at the desk.</p>")).save_revision().publish()
'
exec python manage.py runserver --noreload "127.0.0.1:$3"
