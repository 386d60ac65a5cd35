"""A real Django admin on loopback, with a fresh SQLite database."""

import contextlib
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

USERNAME, PASSWORD = "iris", "iris-test-pw-1"
APP = Path(__file__).parents[2] / "fixtures" / "django_admin" / "serve.py"


class DjangoSite:
    def __init__(self, origin, database):
        self.origin, self.database = origin, database

    def query(self, sql, *values):
        with contextlib.closing(sqlite3.connect(self.database)) as connection, connection:
            return connection.execute(sql, values).fetchall()


@contextlib.contextmanager
def django_admin(folder, python=sys.executable, users=0, **variables):
    """`python` may be another environment's, for another version of Django."""
    database = Path(folder) / "db.sqlite3"
    command = [str(python), str(APP), str(database), str(users)]
    environment = {**os.environ, "ADMIN_PASSWORD": PASSWORD, **variables}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield DjangoSite(server.stdout.readline().strip(), database)
        finally:
            server.kill()
