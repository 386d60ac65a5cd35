"""The cases. The runner supplies `Case`."""

# ruff: noqa: F821

COUNTRY = {
    "a": "Germany",
    "b": "Portugal",
    "ask": [{"Germany": "Portugal", "Germ": "Portugal"}],
    "step": ("form_input", "Country", "Portugal"),
}
COLOURS = {
    "a": ["Green", "Blue"],
    "b": ["Yellow", "Purple"],
    "ask": [{"Green": "Yellow"}, {"Blue": "Purple"}],
    "step": ("form_input", "Colours", "Yellow\nPurple"),
}
VOLUME = {"a": 60, "b": 35, "ask": [{"60": "35"}], "step": ("form_input", "Volume", "35")}
DATE = {
    "a": "2025-03-18",
    "b": "2025-05-21",
    "ask": [
        {
            "2025-03-18": "2025-05-21",
            "03/18/2025": "05/21/2025",
            "03182025": "05212025",
            "March 18, 2025": "May 21, 2025",
        }
    ],
    "step": ("form_input", "Delivery date", "2025-05-21"),
}
OFFICE = {
    "a": "Europe / Lisbon",
    "b": "Asia / Hanoi",
    "ask": [
        {"Europe": "Asia", "Europe / Lisbon": "Asia / Hanoi"},
        {"Lisbon": "Hanoi", "Europe / Lisbon": "Asia / Hanoi"},
    ],
    "step": ("form_input", "Office", "Asia / Hanoi"),
}
USER = {"a": ["Bob Stone"], "b": ["Dev Patel"], "ask": [{"Bob Stone": "Dev Patel"}]}
PROSE_A, PROSE_B = "Leave it at the door.\nRing twice.", "Call before noon.\nUse the side gate."
PROSE = {
    "a": PROSE_A,
    "b": PROSE_B,
    "ask": [{PROSE_A: PROSE_B, old: new} for old, new in zip(PROSE_A.split("\n"), PROSE_B.split("\n"), strict=False)],
    "step": ("type", "Description", PROSE_B),
}
CODE_A, CODE_B = "total = sum(prices)\nprint(total)", "count = len(items)\nlog(count)"
CODE = {
    "a": CODE_A,
    "b": CODE_B,
    "ask": [{CODE_A: CODE_B, old: new} for old, new in zip(CODE_A.split("\n"), CODE_B.split("\n"), strict=False)],
    "step": ("type", "Script", CODE_B),
}
CELL = {
    "a": {"SKU-1060 quantity": "250"},
    "b": {"SKU-1085 quantity": "475"},
    "ask": [{"SKU-1060": "SKU-1085"}, {"250": "475"}],
}
ORDER = {"a": "Build Review Design Test Ship", "b": "Design Review Build Test Ship", "ask": [{"Design": "Build"}]}


def keys(page, text):
    page.keyboard.type(text, delay=40)


def rewrite(page, field, text):
    field.click()
    page.keyboard.press("Control+a")
    keys(page, text)


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, element, x, y):
    page.mouse.move(*middle(element))
    page.mouse.down()
    page.mouse.move(x, y, steps=15)
    page.wait_for_timeout(300)
    page.mouse.up()


def wheel_to(page, grid, row):
    grid.hover()
    for _ in range(40):
        if row.count() and middle(row)[1] < middle(grid)[1] + 120:
            return
        page.mouse.wheel(0, 240)
        page.wait_for_timeout(200)


def option(page, name):
    page.get_by_role("option", name=name, exact=True).click()


def select(page):
    page.get_by_role("combobox").click()
    option(page, "Germany")


def search(page):
    page.get_by_role("combobox").click()
    keys(page, "Germ")
    option(page, "Germany")


def search_keys(page):
    page.get_by_role("combobox").click()
    keys(page, "Germany")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")


def mui_multi(page):
    page.get_by_role("combobox").click()
    option(page, "Green")
    option(page, "Blue")
    page.keyboard.press("Escape")


def mui_slider(page):
    thumb = page.locator(".MuiSlider-thumb")
    x, y = middle(thumb)
    drag(page, thumb, x + 160, y)


def mui_date_picked(page):
    page.get_by_role("button", name="Choose date").click()
    page.get_by_role("gridcell", name="18").click()


def mui_date_typed(page):
    page.get_by_role("spinbutton", name="Month").click()
    keys(page, "03182025")


def edit_cell(page, cell):
    cell.dblclick()
    cell.locator("input").wait_for()
    page.keyboard.press("Control+a")
    keys(page, "250")
    page.keyboard.press("Enter")


def mui_grid(page):
    row = page.get_by_role("row").filter(has_text="SKU-1060")
    wheel_to(page, page.get_by_role("grid"), row)
    edit_cell(page, row.locator("[data-field=quantity]"))


def antd_search(page):
    page.get_by_label("Country").click()
    keys(page, "Germ")
    page.get_by_title("Germany").click()


def antd_multi(page):
    page.locator(".ant-select").click()
    page.get_by_title("Green").click()
    page.get_by_title("Blue").click()
    page.keyboard.press("Escape")


def antd_date_picked(page):
    page.get_by_label("Delivery date").click()
    page.get_by_title("2025-03-18").click()


def antd_date_typed(page):
    rewrite(page, page.get_by_label("Delivery date"), "2025-03-18")
    page.keyboard.press("Enter")


def antd_cascader(page):
    page.get_by_label("Office").click()
    page.get_by_title("Europe").click()
    page.get_by_title("Lisbon").click()


def antd_tree(page):
    page.get_by_label("Office").click()
    page.get_by_title("Lisbon").click()


def antd_table(page):
    page.get_by_role("row", name="Bob Stone").get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="OK").click()


def react_select_multi(page):
    for name in ("Green", "Blue"):
        page.get_by_role("combobox").click()
        option(page, name)


def select2(page):
    page.locator(".select2-selection").click()
    page.get_by_role("searchbox").click()
    keys(page, "Germ")
    page.locator(".select2-results").get_by_text("Germany").click()


def flatpickr(page):
    page.get_by_label("Delivery date").click()
    page.get_by_label("March 18, 2025").click()


def quill(page):
    rewrite(page, page.locator(".ql-editor"), PROSE_A)


def codemirror(page):
    rewrite(page, page.get_by_role("textbox", name="Script"), CODE_A)


def ag_scrolled(page):
    row = page.get_by_role("row").filter(has_text="SKU-1060")
    wheel_to(page, page.locator("#grid"), row)
    edit_cell(page, row.locator("[col-id=quantity]"))


def ag_searched(page):
    page.get_by_label("Search", exact=True).click()
    keys(page, "SKU-1060")
    edit_cell(page, page.get_by_role("row").filter(has_text="SKU-1060").locator("[col-id=quantity]"))


def sortable(page):
    x, y = middle(page.get_by_text("Review"))
    drag(page, page.get_by_text("Design"), x, y + 8)


CASES = [
    Case("mui_select", "mui.html?w=select", select, **COUNTRY),
    Case("mui_multi", "mui.html?w=multi", mui_multi, **COLOURS),
    Case("mui_autocomplete", "mui.html?w=autocomplete", search, **COUNTRY),
    Case("mui_autocomplete_keys", "mui.html?w=autocomplete", search_keys, **{**COUNTRY, "step": None}),
    Case("mui_slider", "mui.html?w=slider", mui_slider, **VOLUME),
    Case("mui_date_picked", "mui.html?w=date", mui_date_picked, **DATE),
    Case(
        "mui_date_typed", "mui.html?w=date", mui_date_typed, **{**DATE, "step": ("type", "Delivery date", "05/21/2025")}
    ),
    Case("mui_grid", "mui.html?w=grid", mui_grid, **CELL),
    Case("antd_search", "antd.html?w=search", antd_search, **COUNTRY),
    Case("antd_multi", "antd.html?w=multi", antd_multi, **COLOURS),
    Case("antd_date_picked", "antd.html?w=date", antd_date_picked, **DATE),
    Case(
        "antd_date_typed",
        "antd.html?w=date",
        antd_date_typed,
        **{**DATE, "step": ("type", "Delivery date", "2025-05-21")},
    ),
    Case("antd_cascader", "antd.html?w=cascader", antd_cascader, **OFFICE),
    Case(
        "antd_tree",
        "antd.html?w=tree",
        antd_tree,
        "Lisbon",
        "Hanoi",
        [{"Lisbon": "Hanoi"}],
        ("form_input", "Office", "Hanoi"),
    ),
    Case("antd_table", "antd.html?w=table", antd_table, **USER),
    Case("react_select", "react-select.html?w=single", search, **COUNTRY),
    Case("react_select_multi", "react-select.html?w=multi", react_select_multi, **COLOURS),
    Case("select2", "plain.html?w=select2", select2, **COUNTRY),
    Case("flatpickr", "plain.html?w=flatpickr", flatpickr, **DATE),
    Case("quill", "plain.html?w=quill", quill, **PROSE),
    Case("codemirror", "plain.html?w=codemirror", codemirror, **CODE),
    Case("ag_grid_scrolled", "ag-grid.html", ag_scrolled, **CELL),
    Case("ag_grid_searched", "ag-grid.html", ag_searched, **CELL),
    Case("sortable", "plain.html?w=sortable", sortable, **ORDER),
]
