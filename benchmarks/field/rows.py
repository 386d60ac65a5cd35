"""Rows for the field trial's jobs, for `bulk_jobs.py`. An application's jobs run in order on one instance.

A job that adds records has rows without end. One that changes records has as many as the application is seeded with.
"""

import itertools
from datetime import date, timedelta

from apps.syncthing.jobs import SIMPLE, device_id

FIRST = ["Dara", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun", "Kit", "Lena", "Milo", "Nora"]
LAST = ["Wu", "Fox", "Ng", "Orr", "Pym", "Quist", "Rahim", "Sato", "Tan", "Ueda", "Vance", "Wolf", "Young"]
THINGS = ["paper", "lamps", "coffee", "cables", "chairs", "postage", "plants", "keys", "folders"]
CLIENTS = ["Ito", "Itonen", "Roy", "Royal", "Silva", "Silvan", "Okada", "Okadani"]
PEOPLE = [f"{first} {last}" for first in ("Ana", "Ben", "Cleo") for last in ("Ito", "Itonen", "Roy", "Silva")]
PAIRS = ["Ana Ito", "Ana Itonen", "Ben Roy", "Ben Royal", "Cleo Silva", "Cleo Silvan", "Dev Okada", "Dev Okadani"]
BILLS = ["Taxi", "Coffee", "Team lunch", "Stamps", "Flowers", "Train tickets", "Parking", "Parking fine"]
PAYEES = ["Ito Catering", "Itonen Travel", "Roy Stationers", "Royal Couriers", "Silva Bakery", "Okada Hotels"]
PAGES = ["Ana Ito", "Ben Ito", "Ben Roy", "Cleo Silva", "Fire drill", "Expense claims", "Fax numbers", "Telex rules"]
ISSUES = ["Printer jam", "Renew insurance", "Order toner", "Badge for Ito", "Archive invoices", "Replace door lock"]
ISSUES += ["Update phone list", "Book summer party"]
POSTS = ["Price list", "Summer party", "New warehouse", "Annual report", "Welcome Ana Itonen", "Opening hours"]
POSTS += ["Welcome Ana Ito", "Opening hours at Easter"]
PRODUCTS = ["Whiteboard", "Office chair", "Monitor arm", "Stapler", "Desk lamp", "Desk", "Stapler XL"]


def of(options, n):
    return options[n % len(options)]


def person(n):
    return f"{of(FIRST, n)} {of(LAST, n)}"


def title(n):
    return f"Order of {of(THINGS, n)} {101 + n}"


def sentence(n):
    return f"Ask {person(n)} about the {of(THINGS, n + 4)}."


def amount(n):
    return f"{n * 37 % 180 + 4}.{n * 29 % 90 + 10}"


def day(n, year=2024):
    return str(date(year, 4, 1) + timedelta(n * 3 % 200))


def adding(row):
    return lambda: map(row, itertools.count())


def changing(records, row):
    return lambda: (row(record, n) for n, record in enumerate(records))


# fmt: off
ROWS = {
    "fava_add_transaction": adding(lambda n: {
        "date": day(n), "payee": person(n), "narration": title(n), "amount": f"{amount(n)} EUR",
        "account": of(["Expenses:Food", "Expenses:Travel"], n), "source": "Assets:Cash"}),
    "fava_filter_and_tag": changing(PAYEES, lambda payee, n: {"payee": payee, "tag": f"#{of(THINGS, n)}"}),
    "fava_assert_balance": adding(lambda n: {
        "date": day(n), "account": of(["Assets:Cash", "Assets:Bank"], n), "number": amount(n)}),
    "flask_admin_add_member": adding(lambda n: {
        "name": person(n), "team": of(["Legal", "Sales"], n), "joined": day(n)}),
    "flask_admin_edit_in_place": changing(PEOPLE, lambda name, n: {"name": name, "desk": f"{of('BCD', n)}{n % 7 + 2}"}),
    "flask_admin_search_and_delete": changing(PEOPLE, lambda name, n: {"name": name}),
    "ihatemoney_add_bill": adding(lambda n: {
        "what": title(n), "date": day(n), "payer": of(["Ben Roy", "Ana Ito", "Cleo Silva"], n), "amount": amount(n)}),
    "ihatemoney_filter_and_correct": changing(BILLS, lambda what, n: {"what": what, "amount": amount(n)}),
    "ihatemoney_filter_and_delete": changing(BILLS, lambda what, n: {"what": what}),
    "label_studio_create_project": adding(lambda n: {"title": title(n), "description": sentence(n)}),
    "label_studio_filter_and_label": changing(PAIRS, lambda name, n: {
        "customer": name, "mood": of(["Positive", "Neutral"], n)}),
    "label_studio_delete_project": changing(CLIENTS[:6], lambda client, n: {"title": f"Tickets {client}"}),
    "mediawiki_create_page": adding(lambda n: {"title": title(n), "text": sentence(n), "summary": f"for {person(n)}"}),
    "mediawiki_search_and_append": changing(PAGES, lambda page, n: {
        "title": page, "line": sentence(n), "summary": f"on {of(THINGS, n)}"}),
    "mediawiki_rename_page": changing(PAGES, lambda page, n: {
        "title": page, "new": f"Archive {201 + n}", "reason": f"for {person(n)}"}),
    "prefect_add_variable": adding(lambda n: {
        "name": f"limit_{of(THINGS, n)}_{101 + n}", "value": str(n * 37 % 900 + 20), "tag": of(["etl", "storage"], n)}),
    "prefect_search_and_change": changing(CLIENTS, lambda client, n: {
        "name": f"quota_{client.lower()}", "value": str(n * 137 % 700 + 210)}),
    "prefect_custom_run": adding(lambda n: {
        "deployment": f"nightly-{of(CLIENTS, n).lower()}", "run": f"{of(THINGS, n)}-{101 + n}",
        "month": of(["January", "April", "June"], n)}),
    "redmine_create_issue": adding(lambda n: {
        "tracker": "Feature", "subject": title(n), "description": sentence(n),
        "assignee": of(["Ben Roy", "Ana Ito"], n), "due": day(n, 2031)}),
    "redmine_search_and_comment": changing(ISSUES, lambda subject, n: {
        "subject": subject, "status": of(["Resolved", "Feedback"], n), "notes": sentence(n)}),
    "redmine_assign_from_menu": changing(ISSUES, lambda subject, n: {
        "subject": subject, "assignee": of(["Ben Roy", "Cleo Silva"], n)}),
    "superset_add_user": adding(lambda n: {
        "first": of(FIRST, n), "last": of(LAST, n), "username": f"staff{101 + n}",
        "email": f"desk{301 + n}@example.com", "role": of(["Gamma", "Alpha"], n)}),
    "superset_search_and_set_slug": changing(CLIENTS, lambda client, n: {
        "title": f"Sales {client}", "slug": of(THINGS, n)}),
    "superset_search_and_delete": changing(CLIENTS, lambda client, n: {"name": f"Campaigns {client}"}),
    "syncthing_add_device": adding(lambda n: {
        "name": f"Laptop {101 + n}", "id": device_id(f"Laptop {101 + n}"), "folder": "Photos raw"}),
    "syncthing_add_folder": adding(lambda n: {
        "label": f"Box{101 + n} files", "id": f"shelf-{301 + n}", "path": f"~/box{101 + n}-files",
        "versioning": SIMPLE}),
    "syncthing_share_folder": changing(["Photos", "Contracts", "Invoices", "Invoices 2023", "Contracts draft"],
                                       lambda folder, n: {"folder": folder, "device": "Roy desktop"}),
    "tiddlywiki_add_note": adding(lambda n: {"title": title(n), "tag": "Partner", "text": sentence(n)}),
    "tiddlywiki_search_and_add_field": changing(PAIRS, lambda name, n: {"title": name, "phone": f"555-0{101 + n}"}),
    "tiddlywiki_search_and_delete": changing(PAIRS, lambda name, n: {"title": name}),
    "tryton_add_party": adding(lambda n: {
        "name": person(n), "street": f"{n + 11} Harbour Road", "city": of(["Lyon", "Nantes", "Dijon"], n),
        "country": of(["France", "Japan"], n)}),
    "tryton_search_and_set_price": changing(PRODUCTS, lambda name, n: {"name": name, "price": amount(n)}),
    "tryton_search_and_delete": changing(PEOPLE[:3:-1], lambda name, n: {"name": name}),
    "wordpress_publish_post": adding(lambda n: {"title": title(n), "text": sentence(n)}),
    "wordpress_search_and_quick_edit": changing(POSTS, lambda post, n: {
        "title": post, "category": of(["Press", "Events"], n), "tag": of(THINGS, n)}),
    "wordpress_change_role": changing(PEOPLE[:8], lambda name, n: {
        "login": name.lower().replace(" ", "."), "role": of(["Author", "Editor"], n)}),
}
# fmt: on
