#!/bin/bash
# A small Flask-AppBuilder application: Bootstrap pages with jQuery, Select2 and a date picker. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile flask-appbuilder==5.3.1 flask==3.1.3 sqlalchemy==2.0.59 wtforms==3.2.1; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
cat > office.py <<'PY'
import datetime, os, sys

from flask import Flask, redirect
from flask_appbuilder import AppBuilder, Model, ModelView, action
from flask_appbuilder.models.sqla.base import SQLA
from flask_appbuilder.models.sqla.interface import SQLAInterface
from sqlalchemy import Column, Date, ForeignKey, Integer, String
from sqlalchemy.orm import relationship


class Department(Model):
    __tablename__ = "department"
    id = Column(Integer, primary_key=True)
    name = Column(String(40), unique=True, nullable=False)

    def __repr__(self):
        return self.name


class Employee(Model):
    __tablename__ = "employee"
    id = Column(Integer, primary_key=True)
    name = Column(String(60), unique=True, nullable=False)
    phone = Column(String(20))
    started = Column(Date)
    department_id = Column(ForeignKey("department.id"), nullable=False)
    department = relationship(Department)


class Room(Model):
    __tablename__ = "room"
    id = Column(Integer, primary_key=True)
    name = Column(String(40), unique=True, nullable=False)
    seats = Column(Integer)


class Employees(ModelView):
    datamodel, base_order, page_size = SQLAInterface(Employee), ("name", "asc"), 25
    list_columns = add_columns = edit_columns = search_columns = ["name", "department", "phone", "started"]


class Rooms(ModelView):
    datamodel, base_order, list_columns = SQLAInterface(Room), ("name", "asc"), ["name", "seats"]

    @action("delete_ticked", "Delete", "Delete the selected rooms?", "fa-trash", single=False)
    def delete_ticked(self, rooms):
        self.datamodel.delete_all(rooms)
        self.update_redirect()
        return redirect(self.get_redirect())


app = Flask(__name__)
app.config.update(APP_NAME="Office", SECRET_KEY="only-for-a-test-instance", SQLALCHEMY_DATABASE_URI=f"sqlite:///{os.getcwd()}/office.db")
db = SQLA(app)
with app.app_context():
    builder = AppBuilder(app, db.session)
    Model.metadata.create_all(db.engine)
    builder.add_view(Employees, "Employees")
    builder.add_view(Rooms, "Rooms")
    builder.sm.add_user("iris", "Iris", "Tester", "iris@example.com", builder.sm.find_role("Admin"), "iris-test-pw-1")
    departments = [Department(name=name) for name in ("Finance", "Legal", "Presales", "Sales", "Sales support")]
    for n, name in enumerate(("Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall")):
        db.session.add(Employee(name=name, phone=f"555 01{n}4", started=datetime.date(2021, n + 1, 15), department=departments[n % 5]))
    for n, name in enumerate(("Heron", "Heron II", "Goldfinch", "Finch", "Swift", "Swift annex", "Wren", "Wren booth")):
        db.session.add(Room(name=name, seats=4 + 2 * (n % 3)))
    db.session.commit()
app.run("127.0.0.1", int(sys.argv[1]))
PY
exec "$1/bin/python" office.py "$3"
