#!/bin/bash
# Piccolo Admin: a Vue single-page application over FastAPI. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q piccolo-admin==1.14.0 'piccolo[sqlite]==1.40.0' uvicorn; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
cat > piccolo_conf.py <<'PY'
from piccolo.engine.sqlite import SQLiteEngine

DB = SQLiteEngine("db.sqlite")
PY
cat > nursery.py <<'PY'
from enum import Enum
from piccolo.apps.user.tables import BaseUser
from piccolo.columns import Boolean, ForeignKey, Integer, Varchar
from piccolo.columns.readable import Readable
from piccolo.table import Table, create_db_tables_sync
from piccolo_admin.endpoints import create_admin
from piccolo_api.session_auth.tables import SessionsBase


class Grower(Table):
    name = Varchar(required=True)

    @classmethod
    def get_readable(cls):
        return Readable(template="%s", columns=[cls.name])


class Plant(Table):
    name = Varchar(required=True, unique=True)
    grower = ForeignKey(Grower)
    light = Varchar(choices=Enum("Light", {name: name for name in ("Sun", "Shade", "Indoors")}, type=str), default="Sun")
    stock = Integer()
    hardy = Boolean()


create_db_tables_sync(BaseUser, SessionsBase, Grower, Plant)
BaseUser.create_user_sync("iris", "iris-test-pw-1", admin=True, superuser=True, active=True)
Grower.insert(*(Grower(name=name) for name in ("Hill Farm East", "Hill Farm", "Marsh Gardens", "Old Orchard", "River Beds"))).run_sync()
names = ("Mint,Mint chocolate,Sage,Sage purple,Rose,Rosemary,Thyme,Lemon thyme,Basil,Chives,Dill,Fennel,"
         "Lavender,Lupin,Parsley,Peony,Poppy,Sorrel,Tulip,Violet").split(",")
Plant.insert(*(Plant(name=name, grower=n % 5 + 1, stock=10 + n) for n, name in enumerate(names))).run_sync()
app = create_admin([Grower, Plant], site_name="Nursery")
PY
exec "$1/bin/python" -c "import nursery, uvicorn; uvicorn.run(nursery.app, host='127.0.0.1', port=$3)"
