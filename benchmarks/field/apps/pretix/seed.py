"""Runs in pretix's own environment."""

from datetime import datetime, timezone

import django
from django.db.transaction import atomic

django.setup()

from django_scopes import scopes_disabled  # noqa: E402
from i18nfield.strings import LazyI18nString  # noqa: E402
from pretix.base.models import Order, Organizer, User  # noqa: E402
from pretix.base.settings import GlobalSettingsObject  # noqa: E402

GUESTS = ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall"]
PRODUCTS = [
    "Finch tour",
    "Goldfinch tour",
    "Heron walk",
    "Heron walk II",
    "Swift talk",
    "Swift talk online",
    "Wren class",
    "Wren class junior",
]
DAY = datetime(2035, 6, 1, 9, tzinfo=timezone.utc)

with scopes_disabled(), atomic():
    GlobalSettingsObject().settings.update_check_perform = False
    GlobalSettingsObject().settings.update_check_ack = True
    organizer = Organizer.objects.create(name="Office", slug="office")
    team = organizer.teams.create(
        name="Staff", all_events=True, all_event_permissions=True, all_organizer_permissions=True
    )
    team.members.add(User.objects.create_user("iris@example.com", "iris-test-pw-1"))
    event = organizer.events.create(name="Bird fair", slug="fair", currency="EUR", date_from=DAY)
    event.settings.locales = ["en"]
    quota = event.quotas.create(name="Grounds", size=500)
    items = [
        event.items.create(name=LazyI18nString({"en": name}), default_price=20, admission=True, position=n)
        for n, name in enumerate(PRODUCTS)
    ]
    quota.items.set(items)
    for guest, item in zip(GUESTS, items, strict=True):
        order = Order.objects.create(
            event=event,
            email=guest.lower().replace(" ", ".") + "@example.com",
            status="n",
            expires=DAY,
            total=20,
            locale="en",
            sales_channel=organizer.sales_channels.get(identifier="web"),
        )
        order.all_positions.create(item=item, price=20, positionid=1, attendee_name_parts={"_legacy": guest})
        order.create_transactions(is_new=True)
