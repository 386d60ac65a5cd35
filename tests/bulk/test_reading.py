import datetime
import json
from pathlib import Path

import openpyxl
import pytest

from iris.bulk import read_rows
from iris.errors import UsageError

CLEAN = 'name,zip\nMaría Öz,00123\n"Lee, Tom",90210\n'
ROWS = [{"name": "María Öz", "zip": "00123"}, {"name": "Lee, Tom", "zip": "90210"}]


def saved(content, name="rows.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize("names", [(), ("name", "zip")])
@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"```csv\n{CLEAN}```\n",
        "name;zip\nMaría Öz;00123\nLee, Tom;90210",
        "sep=;\nname;zip\nMaría Öz;00123\nLee, Tom;90210",
        "name\tzip\nMaría Öz\t00123\nLee, Tom\t90210\n",
        f"Customers\n\n{CLEAN}\n,\n\x1a",
        'Customers,,\n,,\nname,zip,\nMaría Öz,00123,\n,,\n"Lee, Tom",90210,\n',
        'name , zip\n María Öz , ="00123"\nname , zip\n"Lee, Tom" , 90210\n',
        "".join(json.dumps(row) + "\r\n\r\n" for row in ROWS),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content, names):
    assert read_rows(saved(content), names) == ROWS


def test_headers_match_parameters_in_any_case_and_spacing():
    path = saved("Exported by Ann, on Monday, for Bo\nFirst Name:,E-Mail,Note\nAnn,a@x.example,\n")
    assert read_rows(path, ["first_name", "email"]) == [{"first_name": "Ann", "email": "a@x.example", "Note": ""}]


def test_one_column_under_a_title_is_found_by_its_name():
    assert read_rows(saved("People\nName\nAnn; Bo\nCy\n"), ["name"]) == [{"name": "Ann; Bo"}, {"name": "Cy"}]


def test_quoted_cells_keep_their_spaces_lines_and_quotes():
    assert read_rows(saved('a,b\n" x ","one\r\n""two"""\n')) == [{"a": " x ", "b": 'one\n"two"'}]


def test_json_values_keep_their_spelling():
    lines = '{"a": 1.50, "B": true, "c": null}\n{"A": 12345678901234567890, "d": ["x", "y"], "b": {"k": [1]}}\n'
    assert read_rows(saved(lines, "rows.jsonl")) == [
        {"a": "1.50", "B": "true", "c": "", "d": ""},
        {"a": "12345678901234567890", "B": '{"k": [1]}', "c": "", "d": "x\ny"},
    ]
    assert read_rows(saved(json.dumps(ROWS, indent=2), "rows.json")) == ROWS


@pytest.mark.parametrize(
    ("value", "pattern", "text"),
    [
        (123, "00000", "00123"),
        (123456789, "000\\-00\\-0000", "123-45-6789"),
        (12.5, "#,##0.00", "12.50"),
        (0.1 + 0.2, "General", "0.3"),
        (1e15, "General", "1000000000000000"),
        (0.15, "0%", "15%"),
        (5, '0"%"', "5%"),
        (5, "0\\%", "5%"),
        (0.125, "0.0%_);(0.0%)", "12.5%"),
        (0.05, '0% "off"', "5% off"),
        (1234, '"INV-"00000', "INV-01234"),
        (7, '"No. 0;"0', "No. 0;7"),
        (2.5, 'General" kg"', "2.5 kg"),
        (-42, "00000", "-00042"),
        (1.5, "000.00", "001.50"),
        (12345, '#,##0,"K"', "12.345K"),
        (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "-1234.50"),
        (1234.5, "#,##0.00\\ [$€-407]", "1234.50"),
        (5551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-1234"),
        (2125551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(212) 555-1234"),
        (12.5, '"R$" #,##0.00', "12.50"),
        (12.5, '#,##0.00\\ "zł"', "12.50"),
        (12.5, "#,##0.00\\ \\K\\č", "12.50"),
        (-12.5, '"CHF"\\ #,##0.00', "-12.50"),
        (12.5, '_-* #,##0.00\\ "kr."_-', "12.50"),
        (1200, '#,##0"円"', "1200"),
        (1250000, '$0.0,,"M"', "1250000"),
        (5, '"R"0', "R5"),
        (5, '0 "€/h"', "5 €/h"),
        (45356, '[$-411]ggge"年"', "2024-03-05"),
        ("a_x0009_b", "General", "a\tb"),
        (1200, "0.00E+00", "1200"),
        ("7", '"ID-"@', "ID-7"),
        (datetime.datetime(2024, 2, 1), 'd"th" mmmm', "2024-02-01"),
        (True, "General", "true"),
        (datetime.datetime(2024, 2, 1), "dd/mm/yyyy", "2024-02-01"),
        (datetime.datetime(2024, 2, 1, 9, 30), "dd/mm/yyyy hh:mm", "2024-02-01T09:30"),
    ],
)
def test_workbook_cells_read_as_they_are_shown(value, pattern, text):
    book = workbook(("Notes", [["Read me"]]), ("Data", [["Title"], [], [None, "Value", "x"], [None, value, 1]]))
    book["Data"]["B4"].number_format = pattern
    book.save("rows.xlsx")
    assert read_rows("rows.xlsx", ["value"]) == [{"value": text, "x": "1"}]


def test_two_sheets_that_fit_are_a_question():
    workbook(("May", [["name"], ["Ann"]]), ("June", [["name"], ["Bo"]])).save("rows.xlsx")
    with pytest.raises(UsageError, match=r"several sheets: May, June\. Choose one with --sheet"):
        read_rows("rows.xlsx", ["name"])
    assert read_rows("rows.xlsx", ["name"], sheet="june") == [{"name": "Bo"}]


CODE_PAGES = {
    "cp1250": "Michał Wałęsa",
    "cp1251": "Мария",
    "cp1252": "O’Brien – 5 €",
    "cp1254": "Işık Doğan",
    "cp932": "山田太郎",
    "mac_roman": "José Müller",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("encoding", "text"), CODE_PAGES.items())
def test_a_code_page_is_refused_by_its_line_until_it_is_named(text, encoding, newline):
    path = saved(newline.join(["name", "Ann", text]).encode(encoding))
    with pytest.raises(UsageError, match=r"line 3 .*--encoding"):
        read_rows(path)
    assert read_rows(path, encoding=encoding)[1] == {"name": text}


def test_a_byte_order_mark_outranks_the_flag_and_the_flag_the_setting():
    Path("iris.toml").write_text('encoding = "cp1250"')
    for actual, stated in (("cp1250", None), ("utf-8", "utf-8"), ("utf-8-sig", None), ("utf-16", "cp1252")):
        assert read_rows(saved("name\nŁódź".encode(actual)), encoding=stated) == [{"name": "Łódź"}]
    with pytest.raises(UsageError, match='no encoding "polish"'):
        read_rows(saved("name\nAnn"), encoding="polish")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["Größe 5 €a", "ÉÈÀÇÑ", "😀😀 ★☆", "$%^&*(){}§§§", "山田太郎", "“a” – ½ £5"])
def test_unicode_is_read_however_odd_its_text(text, encoding):
    assert read_rows(saved(f"name\n{text}\n".encode(encoding))) == [{"name": text}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("name,amount\nAnn,1\nBo,2\nTotal:,3\n", "row 4: it looks like a total"),
        ("name,zip\nAnn,1\nLee, Tom,2\n", "row 3: it has 3 cells, and the header has 2"),
        ('name,zip\nAnn,1\nBo,"2\nCy,3\n', "row 3: a quote is not closed"),
        ("name,name\nAnn,Bo\n", 'row 1: two columns are named "name"'),
        ("Name,NAME\nAnn,Bo\n", "either could be `name`"),
        ('{"name": "Ann"}\n{"name": }\n', "row 2: it is not JSON"),
        ('{"name": "Ann"}\n[1]\n', "row 2: it is not an object"),
        ('{"name": "Ann", "name": "Bo"}\n', 'row 1: it has the key "name" twice'),
        ("name\nJosé\n".encode() + "Zoë\n".encode("cp1252"), "line 3 is not utf-8 text"),
        ("name\nAnn\n".encode("utf-16-le"), "--encoding utf-16-le"),
        (b"\xd0\xcf\x11\xe0 and so on", "old .xls workbook"),
        (b"PK\x03\x04 cut short", "not a readable xlsx workbook"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(content, cause):
    with pytest.raises(UsageError) as caught:
        read_rows(saved(content), ["name"])
    assert cause in str(caught.value)
