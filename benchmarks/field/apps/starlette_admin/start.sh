#!/bin/bash
# Starlette-Admin, over an SQLite file of expense claims: Tabler pages with Select2 and Flatpickr. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || {
  python3 -m venv "$1"
  "$1/bin/pip" install -q --no-compile starlette-admin==1.0.3 starlette==1.11.2 'sqlalchemy[asyncio]==2.1.10' uvicorn==0.58.0 itsdangerous==2.2.0
  touch "$1/ready"
}
sed -i '/@import url(.https:/d' "$1"/lib/*/site-packages/starlette_admin/templates/base.html  # No web font.
mkdir -p "$2"; cd "$2"
cat > office.py <<'PY'
import datetime
import enum

from sqlalchemy import ForeignKey, Numeric, String, Text, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship
from starlette.applications import Starlette
from starlette_admin.contrib.sqla import Admin, ModelView

Kind = enum.Enum("Kind", {name: name for name in ("Travel", "Meals", "Lodging", "Supplies")})


class Base(DeclarativeBase):
    pass


class Employee(Base):
    __tablename__ = "employee"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(String(60))
    phone: Mapped[str] = mapped_column(String(20))
    office: Mapped[str] = mapped_column(String(40))

    def __admin_repr__(self, request):
        return self.name

    def __admin_select2_repr__(self, request):
        return f"<span>{self.name}</span>"


class Claim(Base):
    __tablename__ = "claim"
    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str] = mapped_column(String(60))
    employee_id: Mapped[int] = mapped_column(ForeignKey("employee.id"))
    employee: Mapped[Employee] = relationship()
    kind: Mapped[Kind]
    amount: Mapped[float] = mapped_column(Numeric(8, 2))
    spent: Mapped[datetime.date]
    note: Mapped[str | None] = mapped_column(Text)


class Claims(ModelView):
    fields = ["id", "title", "employee", "kind", "amount", "spent", "note"]


engine = create_engine("sqlite:///office.db", connect_args={"check_same_thread": False})
Base.metadata.create_all(engine)
with Session(engine) as session, session.begin():
    names = "Eva Lund,Eva Lundberg,Omar Said,Omar Saidi,Jo Park,Jo Parker,Li Marsh,Li Marshall,Ann Berg,Ann Bergman,Tom Reed,Tom Reeder"
    people = [Employee(name=name, phone="555 0100", office="Leeds") for name in names.split(",")]
    session.add_all(people)
    titles = "Airport taxi,Airport taxi return,Team lunch,Team lunch drinks,Trade fair,Trade fair hotel,Toner,Toner refill"
    for title, person in zip(titles.split(","), people):
        session.add(Claim(title=title, employee=person, kind=Kind.Travel, amount=20, spent=datetime.date(2024, 3, 4)))
app, admin = Starlette(), Admin(engine, title="Office", secret_key="only-for-a-test-instance")
admin.add_view(Claims(Claim))
admin.add_view(ModelView(Employee))
admin.mount_to(app)
PY
exec "$1/bin/uvicorn" office:app --host 127.0.0.1 --port "$3"
