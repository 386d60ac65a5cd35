#!/bin/bash
# Trac, an issue tracker: server-rendered Python, with jQuery and live previews. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q trac==1.6 'setuptools<80'; touch "$1/ready"; }
"$1/bin/trac-admin" "$2" initenv Shop sqlite:db/trac.db
"$1/bin/python" - "$2" <<'PY'
import sys
from trac.env import Environment
from trac.perm import PermissionSystem
from trac.ticket.model import Component, Ticket

env = Environment(sys.argv[1])
for action in ("TICKET_ADMIN", "WIKI_ADMIN"):
    PermissionSystem(env).grant_permission("iris", action)
env.db_transaction("delete from component")
for name in ("Basket", "Billing", "Billing export", "Catalogue", "Delivery"):
    component = Component(env)
    component.name = name
    component.insert()
for summary in ("Coupon is ignored", "Coupon is ignored on phones", "Slow photos", "Slow photos in the gallery", "Wrong postage",
                "Wrong postage abroad", "Receipt has no date", "Stock count drifts", "Logo is blurred", "Footer links are dead"):
    ticket = Ticket(env)
    ticket.populate(dict(summary=summary, description="Seen by support.", reporter="support", status="new", component="Basket", priority="major", type="defect"))
    ticket.insert()
PY
echo "iris:{SHA}$(printf iris-test-pw-1 | openssl sha1 -binary | base64)" > "$2/passwords"
exec "$1/bin/tracd" -s -b 127.0.0.1 -p "$3" --basic-auth="*,$2/passwords,Shop" "$2"
