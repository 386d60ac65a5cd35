"""Give each parameter one source, and say which columns are secret.

A column is secret if the parameter that it fills is. Only where no field tells, as for a column that fills nothing,
do its name and the look of its cells count.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence

from iris.bulk.input.table import Table, folded
from iris.errors import UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.skipping import is_left_out
from iris.lessons.tree import every_step
from iris.masking import names_a_secret
from iris.settings import Settings
from iris.text import quoted, similar

_SEED = re.compile(r"otpauth://.*|[A-Z2-7]{16,}=*|(?=.*\d)(?:[a-z2-7]{16,}|(?i:(?:[a-z2-7]{4}[ -]){3,}[a-z2-7]{1,4}))")
_GENERATED = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)\S{8,}")
_NAMES_A_PLACE = re.compile(r"://|\.[A-Za-z]{2,4}$")  # An address, an e-mail address or a file.


def looks_secret(cell: str) -> bool:
    """Whether it has the shape of a generated password or key, or of a one-time code's seed."""
    return bool(_SEED.fullmatch(cell) or (_GENERATED.fullmatch(cell) and not _NAMES_A_PLACE.search(cell)))


class Columns:
    """Making one raises UsageError unless it is clear where each parameter's value comes from."""

    def __init__(
        self,
        table: Table,
        lesson: BrowserLesson,
        given: Mapping[str, str],
        settings: Settings,
        key: Sequence[str],
        *,
        run_here: bool,
    ) -> None:
        self._table, self._lesson = table, lesson
        self.filling = table.column_for
        """The column of each parameter that has one."""
        self.secret_names = parameters.secret_names(lesson) | settings.secrets.keys()
        self.spare = [column for column in table.columns if column not in self.filling.values()]
        labels = {folded(label) for name in self.secret_names for label in self._labels(name)}
        self.secret = {column for name, column in self.filling.items() if name in self.secret_names}
        self.secret |= {column for column in self.spare if names_a_secret(column) or folded(column) in labels}
        self.notes: list[str] = []
        self._check_any()
        self.key = tuple(dict.fromkeys(table.column(header, "--key") for header in key))
        for column in self.secret.intersection(self.key):
            raise UsageError(f"--key cannot be {quoted(column)}, which holds a secret.", reason="bad_argument")
        self.fixed = self._fixed_values(given, settings, run_here=run_here)
        """The values that are the same for every row."""

    def _check_any(self) -> None:
        if not self.filling:
            names, table = parameters.parameter_names(self._lesson), self._table
            # With no header, the first row would be shown, and it may hold a password.
            unsafe = self.secret_names or any(map(looks_secret, table.columns))
            shown = "Its first row must name the columns." if unsafe else self._has
            takes = f"It takes: {', '.join(names)}." if names else "It takes none: write {{NAME}} in its steps."
            choose = " Name a parameter's column with --column PARAMETER=HEADER." * bool(names)
            raise UsageError(
                f'No column of {table.path} is a parameter of "{self._lesson.name}". {takes} {shown}{choose}',
                reason="bad_data",
            )

    @property
    def _has(self) -> str:
        return f"Its columns: {', '.join(self._table.columns[:30])}."

    def _fixed_values(self, given: Mapping[str, str], settings: Settings, *, run_here: bool) -> dict[str, str]:
        lesson, names = self._lesson, parameters.parameter_names(self._lesson)
        blanks = dict.fromkeys([*self.filling, *(() if run_here else self.secret_names.intersection(names))], "")
        unused = [column for column in self.spare if column not in (*self._table.ignored, *self.key)]
        try:
            values = parameters.resolve_values(lesson, {**blanks, **given}, settings)
        except UsageError as error:
            if error.reason != "missing_parameter" or not error.candidates:
                raise
            raise self._missing(error.candidates[0], unused) from None
        for name in (name for name in names if name in values and name not in (*self.filling, *given)):
            declared = lesson.parameters.get(name)
            if name in self.secret_names:  # Its source is the environment, unless the file seems to have its own.
                if rivals := [column for column in unused if column in self.secret]:
                    raise self._ambiguous(name, rivals)
            elif not (declared and declared.same_as in values.keys() - self.secret_names):
                if values[name] and not parameters.may_default(lesson, name):
                    raise self._missing(name, unused)
                if unused:
                    raise self._ambiguous(name, unused)
                then = "leaves its field alone" if is_left_out(name, lesson, values) else "gets the lesson's default"
                self.notes.append(f"No column fills `{name}`, so every row {then}.")
        return {name: value for name, value in values.items() if name not in self.filling}

    def _missing(self, name: str, unused: list[str]) -> UsageError:
        variable = parameters.secret_variable(name, self._lesson)
        remedy = f"set {variable}" if name in self.secret_names else f"pass --param {name}=VALUE"
        near = self._alike(name, unused)
        column = shlex.quote(f"{name}={near[0] if near else 'HEADER'}")
        return self._no_column(name, f". Add one, name it with --column {column}, or {remedy}. {self._has}")

    def _ambiguous(self, name: str, unused: list[str]) -> UsageError:
        column = shlex.quote(f"{name}={[*self._alike(name, unused), *unused][0]}")
        ignoring = " ".join(f"--ignore-column {shlex.quote(each)}" for each in unused[:30])
        return self._no_column(
            name,
            f", and nothing uses {', '.join(map(quoted, unused[:30]))}. If it is in the file, name its column, as in "
            f"--column {column}. If not, pass --param {name}=VALUE, or {ignoring}.",
        )

    def _no_column(self, name: str, rest: str) -> UsageError:
        message = f"{self._table.path} has no column for `{name}`{rest} Nothing ran."
        return UsageError(message, reason="missing_parameter", candidates=[name])

    def _labels(self, name: str) -> Iterator[str]:
        """What the page calls the fields that a parameter is entered in."""
        for step in every_step(self._lesson):
            if name in parameters.names_in(step.action_value):
                attributes = step.evidence.attributes if step.evidence else {}
                yield from filter(None, (step.element_name, *map(attributes.get, ("name", "id", "aria-label"))))

    def _alike(self, name: str, columns: Collection[str]) -> list[str]:
        """For a hint: the columns spelt nearly as the name or its label, then those that share a word with it."""
        names = [name, *self._labels(name)]
        spelt = [column for each in names for column in similar(each, columns, cutoff=0.75, key=folded)]
        return spelt + [column for column in columns if any(_words(each) & _words(column) for each in names)]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
