"""Each case's way to its value B, as a script would take it: locators, `fill`, no pause and no reading back."""


def option(page, name):
    page.get_by_role("option", name=name, exact=True).click()


def titles(page, *names):
    for name in names:
        page.get_by_title(name).click()


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def scroll_to(page, grid, row):
    """Turn the wheel by a screenful, each time until the grid has drawn a row further down."""
    last = "Math.max(...[...document.querySelectorAll('[role=row]')].map((row) => row.ariaRowIndex))"
    grid.hover()
    while not row.count():
        before = page.evaluate(last)
        page.mouse.wheel(0, 320)
        page.wait_for_function(f"{last} > {before}")


def edit_cell(cell):
    cell.dblclick()
    cell.locator("input").fill("475")
    cell.locator("input").press("Enter")


def mui_select(page):
    page.get_by_role("combobox").click()
    option(page, "Portugal")


def mui_multi(page):
    page.get_by_role("combobox").click()
    option(page, "Yellow")
    option(page, "Purple")
    page.keyboard.press("Escape")


def mui_autocomplete(page):
    page.get_by_role("combobox").fill("Portugal")
    option(page, "Portugal")


def mui_autocomplete_keys(page):
    page.get_by_role("combobox").fill("Portugal")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")


def mui_slider(page):
    x, y = middle(page.locator(".MuiSlider-thumb"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y)
    page.mouse.up()


def mui_date_picked(page):
    page.get_by_role("button", name="Choose date").click()
    for _ in range(2):
        page.get_by_role("button", name="Next month").click()
    # The months that slide out are still there.
    page.get_by_role("grid", name="May 2025").get_by_role("gridcell", name="21").last.click()


def mui_date_typed(page):
    page.get_by_role("spinbutton", name="Month").click()
    page.keyboard.type("05212025")


def mui_grid(page):
    row = page.get_by_role("row").filter(has_text="SKU-1085")
    scroll_to(page, page.get_by_role("grid"), row)
    edit_cell(row.locator("[data-field=quantity]"))


def antd_search(page):
    page.get_by_label("Country").fill("Portugal")
    titles(page, "Portugal")


def antd_multi(page):
    page.locator(".ant-select").click()
    titles(page, "Yellow", "Purple")
    page.keyboard.press("Escape")


def antd_date_picked(page):
    page.get_by_label("Delivery date").click()
    for _ in range(2):
        page.locator(".ant-picker-header-next-btn").click()
    titles(page, "2025-05-21")


def antd_date_typed(page):
    page.get_by_label("Delivery date").fill("2025-05-21")
    page.keyboard.press("Enter")


def antd_cascader(page):
    page.get_by_label("Office").click()
    titles(page, "Asia", "Hanoi")


def antd_tree(page):
    page.get_by_label("Office").click()
    titles(page, "Hanoi")


def antd_table(page):
    page.get_by_role("row", name="Dev Patel").get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="OK").click()


react_select = mui_autocomplete


def react_select_multi(page):
    for name in ("Yellow", "Purple"):
        page.get_by_role("combobox").click()
        option(page, name)


def select2(page):
    page.locator(".select2-selection").click()
    page.get_by_role("searchbox").fill("Portugal")
    page.locator(".select2-results").get_by_text("Portugal").click()


def flatpickr(page):
    page.get_by_label("Delivery date").click()
    for _ in range(2):
        page.locator(".flatpickr-next-month").click()
    page.get_by_label("May 21, 2025").click()


def quill(page):
    page.locator(".ql-editor").fill("Call before noon.\nUse the side gate.")


def codemirror(page):
    page.get_by_role("textbox", name="Script").fill("count = len(items)\nlog(count)")


def ag_grid_scrolled(page):
    row = page.get_by_role("row").filter(has_text="SKU-1085")
    scroll_to(page, page.locator("#grid"), row)
    edit_cell(row.locator("[col-id=quantity]"))


def ag_grid_searched(page):
    page.get_by_label("Search", exact=True).fill("SKU-1085")
    edit_cell(page.get_by_role("row").filter(has_text="SKU-1085").locator("[col-id=quantity]"))


def sortable(page):
    page.get_by_text("Build").drag_to(page.get_by_text("Review"))
