import sys

from flask import Flask
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
app.config.update(SECRET_KEY="test", SQLALCHEMY_DATABASE_URI=f"sqlite:///{sys.argv[1]}")
db = SQLAlchemy(app)


class Team(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String)

    def __str__(self):
        return self.name


class Member(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String, unique=True, nullable=False)
    desk = db.Column(db.String)
    joined = db.Column(db.Date)
    team_id = db.Column(db.ForeignKey("team.id"))
    team = db.relationship(Team)


class Members(ModelView):
    column_searchable_list, column_editable_list = ["name"], ["desk"]


Admin(app).add_view(Members(Member, db.session))
with app.app_context():
    db.create_all()
    db.session.add_all([Team(name=name) for name in ("Sales", "Sales North", "Support", "Finance", "Legal")])
    db.session.add_all(
        [
            Member(name=f"{first} {last}", desk="A1")
            for first in ("Ana", "Ben", "Cleo")
            for last in ("Ito", "Itonen", "Roy", "Silva")
        ]
    )
    db.session.commit()
app.run("127.0.0.1", int(sys.argv[2]))
