"""A table is read whole, or refused."""

import pytest

import iris
from iris import Target

VIRTUAL = """<div role=grid aria-label=Parcels %(count)s><div role=row><span role=columnheader>Parcel</span></div>
<div id=view style="height:300px;overflow:auto"><div id=rows style="height:1800px;position:relative"></div></div></div>
<script>const draw = () => { const first = Math.floor(view.scrollTop / 30); rows.innerHTML = '';
  for (let n = Math.min(60, first + 12) - 1; n >= first; n--) rows.innerHTML += `<div role=row %(index)s
    style="position:absolute;height:30px;top:${n * 30}px"><span role=gridcell>P${%(text)s}</span></div>`; };
view.scrollTop = 600; draw(); view.onscroll = %(redraw)s</script>"""
DECLARED = {"count": "aria-rowcount=61", "index": "aria-rowindex=${n + 2}", "text": "n", "redraw": "draw"}
SILENT = DECLARED | {"count": "", "index": ""}

SHAPES = {
    "two header rows": (
        "<table><thead><tr><th rowspan=2>Shed<th colspan=2>Count<tr><th>Spring<th>Autumn<tbody><tr><td>North<td>3<td>5",
        [{"Shed": "North", "Count Spring": "3", "Count Autumn": "5"}],
    ),
    "a title, filters and repeated headings": (
        "<table><thead><tr><th colspan=2>Stock<tr><th>A<th>B<tr><td><input value=x><td><select><option>All</select>"
        "<tbody><tr><th>1<td>2<tr><th>A<th>B<tr><th>3<td><tfoot><tr><th>A<th>B",
        [{"A": "1", "B": "2"}, {"A": "3", "B": ""}],
    ),
    "boxes and fields": (
        "<table><tr><th>Paid<th>Sent<th>Weight<th>Size<th>Way<th>Note<tr><td><input type=checkbox checked>"
        "<td><span role=switch aria-checked=false></span><td><input value=3> kg"
        "<td><select><option>S<option selected>M</select>"
        "<td><label><input type=radio name=w>Air</label><label><input type=radio name=w checked>Sea</label>"
        "<td><label><input type=checkbox> Fragile</label>",
        [{"Paid": True, "Sent": False, "Weight": "3 kg", "Size": "M", "Way": "Sea", "Note": "[ ] Fragile"}],
    ),
    "head and body apart": (
        "<div><table width=200><thead><tr><th>A<th>B</table></div><div><table width=200><tr><td>1<td>2</table></div>",
        [{"A": "1", "B": "2"}],
    ),
    "pinned table beside": (
        "<div style=display:flex><table><tr><th>A<tr><td>1</table><table><tr><th>B<tr><td>2</table></div>",
        [{"A": "1", "B": "2"}],
    ),
    "pinned columns": (
        """<div role=grid><div role=row aria-rowindex=1><b role=columnheader>A</b><b role=columnheader>B</b></div>
        <div><div role=row aria-rowindex=2><i role=gridcell aria-colindex=2>2</i></div></div>
        <div><div role=row aria-rowindex=2><i role=gridcell aria-colindex=1>1</i></div></div></div>""",
        [{"A": "1", "B": "2"}],
    ),
    "rows that come late": (
        "<table><thead><tr><th>A<th>B<tbody id=b><tr><td colspan=2>Moment</table>"
        "<script>setTimeout(() => b.innerHTML = '<tr><td>1<td>2', 300)</script>",
        [{"A": "1", "B": "2"}],
    ),
    "spacers": (
        "<table><thead><tr><th>A<th>B<tbody><tr style=height:30px><td><td><tr><td>1<td>2<tr><td height=9><td>",
        [{"A": "1", "B": "2"}],
    ),
    "no rows": ("<table><tr><th>A<th>B<tr><td colspan=2>Nothing found", []),
    "no headings": ("<table><tr><td rowspan=2>1<td>2<tr><td>3", [["1", "2"], ["1", "3"]]),
}


def test_each_shape_of_table_gives_its_records(web, site):
    for name, (html, wanted) in SHAPES.items():
        web.navigate(site.page(html))
        assert web.extract(what="table") == wanted, name


@pytest.mark.parametrize(
    ("grid", "wanted"),
    [
        (DECLARED, range(60)),
        (SILENT | {"text": "n >> 1", "redraw": "() => setTimeout(draw, 30)"}, [n >> 1 for n in range(60)]),
    ],
    ids=["declared", "silent, late and with twins"],
)
def test_virtual_grid_is_read_whole_and_left_where_it_was(web, site, grid, wanted):
    web.navigate(site.page(VIRTUAL % grid))
    assert web.extract(Target("grid", "Parcels"), "table") == [{"Parcel": f"P{n}"} for n in wanted]
    assert web.page.evaluate("view.scrollTop") == 600


def test_grid_that_redraws_before_it_is_scrolled_keeps_its_start(web, site):
    web.navigate(site.page(VIRTUAL % SILENT))
    web.page.evaluate("const c = new MessageChannel(); (c.port1.onmessage = () => (draw(), c.port2.postMessage(0)))()")
    assert web.extract(Target("grid", "Parcels"), "table") == [{"Parcel": f"P{n}"} for n in range(60)]


def test_grid_that_draws_only_once_the_scrolling_rests_is_read_whole(web, site):
    rests = "() => { clearTimeout(window.due); window.due = setTimeout(draw, 400) }"
    web.navigate(site.page(VIRTUAL % (SILENT | {"redraw": rests})))
    assert web.extract(Target("grid", "Parcels"), "table") == [{"Parcel": f"P{n}"} for n in range(60)]


def test_column_that_keeps_changing_is_not_taken_for_other_rows(web, site):
    web.navigate(site.page(VIRTUAL % (SILENT | {"redraw": "() => setTimeout(draw, 300)"})))
    web.page.evaluate("""view.scrollTop = 150; draw(); setInterval(() => {
        for (const row of rows.children)
            row.innerHTML = row.firstChild.outerHTML + `<i role=gridcell>${Date.now()}</i>`;
    }, 5)""")
    assert [row["Parcel"] for row in web.extract(Target("grid", "Parcels"), "table")] == [f"P{n}" for n in range(60)]


@pytest.mark.parametrize("draws", ["view.scrollTop >= 600", "view.scrollTop < 900"], ids=["start", "end"])
def test_grid_that_never_draws_a_part_is_refused(web, site, draws):
    web.navigate(site.page(VIRTUAL % (SILENT | {"redraw": f"() => {draws} && draw()"})))
    with pytest.raises(iris.ReplayError, match="never drawn") as failure:
        web.extract(Target("grid", "Parcels"), "table")
    assert failure.value.reason == "incomplete"


def test_blank_room_under_a_plain_table_is_layout(web, site):
    html = "<div style=height:200px;overflow:auto><div style=height:600px><table><tr><td>1<tr><td>2</table></div></div>"
    web.navigate(site.page(html))
    assert web.extract(what="table") == [["1"], ["2"]]


def test_closed_gate_reads_what_is_all_drawn_and_scrolls_nothing(new_browser, site):
    web = new_browser(gate_open=False)
    web.page.goto(site.page("<script>onscroll = () => document.title = 'moved'</script><table>" + "<tr><td>1" * 99))
    assert len(web.extract(what="table")) == 99
    assert web.page.title() == ""
    for grid in (DECLARED, SILENT):
        web.page.goto(site.page(VIRTUAL % grid))
        with pytest.raises(iris.GateDenied, match="only some of it is drawn"):
            web.extract(what="table")
        assert web.page.evaluate("view.scrollTop") == 600


def test_table_that_grows_as_it_is_scrolled_is_read_to_its_end(web, site):
    grows = """<table id=t></table><script>let n = 0;
    const more = () => { for (let k = 0; k < 20 && n < 50; k++) t.innerHTML += `<tr height=80><td>${n++}`; }; more();
    onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && more()</script>"""
    web.navigate(site.page(grows))
    assert web.extract(what="table", target=Target(selector="#t")) == [[str(n)] for n in range(50)]


def test_long_table_with_a_live_column_is_read(web, site):
    live = """<table id=t></table><script>(onscroll = () => t.innerHTML = Array.from({length: 80},
    (_, n) => `<tr><td>${n}<td>${performance.now()}`).join(''))()</script>"""
    web.navigate(site.page(live))
    assert [row[0] for row in web.extract(Target(selector="#t"), "table")] == [str(n) for n in range(80)]


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<table aria-rowcount=90><tr><th>A<tr><td>1", "incomplete"),
        ("<table><tr aria-rowindex=1><td>1<tr aria-rowindex=7><td>7", "incomplete"),
        ("<table aria-rowcount=5000000><tr><th>A<tr><td>1", "too_large"),
        ("<table aria-busy=true><tr><th>A<tr><td>old", "still_loading"),
        ("<table><tr><th>A</table><script>fetch('/missing')</script>", "incomplete"),
        ("<table><tr><th>A<tr><td>1</table><table><tr><th>A<tr><td>2</table>", "ambiguous"),
    ],
)
def test_table_that_may_not_be_whole_is_refused(new_browser, site, html, reason):
    web = new_browser(timeout_ms=400)
    web.navigate(site.page(html))
    with pytest.raises(iris.ReplayError) as failure:
        web.extract(Target(selector="body"), "table")
    assert failure.value.reason == reason


def test_map_text_has_a_grid_row_on_one_line_with_its_empty_cells(web, site):
    cell = "<div role=gridcell><div><p>{}</p><p></p></div></div>".format
    row = "<div role=row><div>{}</div><div>{}{}</div></div>".format
    web.navigate(site.page(f"<div role=grid>{row(*map(cell, ('a', '', 'c')))}{row(*map(cell, ('', 'e', 'f')))}</div>"))
    assert "a | | c\n| e | f" in web.map().to_text()
