"""What a workbook knows beyond its cells' text: hidden rows, currencies, regional dates and true values."""

import copy
import datetime
import pickle
from decimal import Decimal

import openpyxl
import pytest

from iris.bulk import read_rows
from iris.cell_values import DateText, NumberText, dump_values, load_values
from iris.errors import UsageError
from iris.lessons.parameters import resolve_values
from iris.settings import load_settings
from tests.bulk.desk import lesson


def column(*cells, hidden=()):
    """A sheet whose column "value" has these pairs of a value and its format, or a built-in format's number."""
    book = openpyxl.Workbook()
    book.active.append(["value", "item"])
    for number, (value, shown) in enumerate(cells, 2):
        book.active.append([value, value and "x"])
        cell = book.active.cell(number, 1)
        cell.number_format = shown if isinstance(shown, str) else "0"
        if isinstance(shown, int):
            cell._style.numFmtId = shown
    for number in hidden:
        book.active.row_dimensions[number].hidden = True
    book.save("rows.xlsx")
    return "rows.xlsx"


def values(path, **options):
    return [row["value"] for row in read_rows(path, ["value"], **options)]


def test_hidden_rows_are_neither_run_nor_left_out_unasked():
    path = column(("ann", "@"), ("bob", "@"), ("cy", "@"), hidden=[2, 4])
    with pytest.raises(UsageError, match=r"row 2: it is hidden.*--hidden-rows skip"):
        values(path)
    assert values(path, hidden_rows="skip") == ["bob"]
    assert values(path, hidden_rows="run") == ["ann", "bob", "cy"]


def test_a_hidden_row_with_nothing_in_it_is_no_question():
    assert values(column(("ann", "@"), (None, "@"), ("cy", "@"), hidden=[3, 9])) == ["ann", "cy"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("[$$-409]#,##0.00", "[$¥-411]#,##0"),
        ("[$$-409]#,##0.00", "[$$-1009]#,##0.00"),
        ('"$"0.00', '"R$" 0.00'),
        ('0.00 "zł"', "0.00\\ [$CHF-807]"),
    ],
)
def test_a_column_in_two_currencies_is_refused_if_it_is_entered(one, other):
    path = column((100, one), (100, "General"), (100, other))
    with pytest.raises(UsageError, match=r'row 4: column "value" is in .* here, and in .* in row 2'):
        values(path)
    assert len(read_rows(path, ["item"])) == 3


def test_one_currency_may_be_formatted_in_several_ways():
    assert values(column((1, "0.00 [$€-407]"), (2, "[$€-1809]0"), (3, '0.0 "€"'))) == ["1.00", "2", "3.0"]


@pytest.mark.parametrize("built_in", [27, 31, 36, 50, 58, 71])
def test_a_regional_date_is_a_date_and_not_its_serial_number(built_in):
    assert values(column((45356, built_in), (0.5, 32))) == ["2024-03-05", "12:00"]


def test_numbers_and_dates_keep_their_values_and_codes_have_none():
    noon = datetime.datetime(2024, 3, 5, 12)
    cells = (1234.5, '"$"#,##0.00'), (noon.date(), "d/m/yy"), (noon, "d/m/yy h:mm"), (7, "000"), (0.05, "0%")
    read = dict(zip("abcde", values(column(*cells)), strict=True))
    job = lesson("/", parameters={name: {} for name in read})
    in_a_run = resolve_values(job, load_values(dump_values(read)), load_settings())
    for each in (read, in_a_run, copy.deepcopy(read), pickle.loads(pickle.dumps(read))):
        amount, day, moment, code, share = each.values()
        assert list(each.values()) == ["1234.50", "2024-03-05", "2024-03-05T12:00", "007", "5%"]
        assert isinstance(amount, NumberText) and isinstance(day, DateText) and type(code) is type(share) is str
        assert (amount.value, day.value, moment.value) == (Decimal("1234.5"), noon.date(), noon)
