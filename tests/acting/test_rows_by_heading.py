"""A hand-written context that is one parameter is looked for under the heading that the parameter is named after."""

import pytest

import iris
from iris.lessons.browser_schema import BrowserLesson

DELETE = {"action_type": "click", "element_role": "button", "element_name": "Delete", "element_context": "{{name}}"}


@pytest.mark.parametrize(
    ("headings", "name", "deleted"),
    [
        (("Username", "First name"), "ann", ["1"]),
        (("Username", "First name"), "Bob", ["1"]),
        (("Team", "Full name"), "ann", []),
        (("Name", "Manager name"), "ann", ["1"]),
        (("Name", "Manager name"), "Bob", []),
    ],
)
def test_row_is_found_by_the_column_that_is_most_like_the_parameter(new_browser, site, headings, name, deleted):
    web = new_browser(timeout_ms=200)
    rows = "<tr><td>ann<td>Bob<td><button id=1>Delete</button><tr><td>cy<td>Dee<td><button id=2>Delete</button>"
    script = "<script>log = []; onclick = (event) => log.push(event.target.id)</script>"
    web.navigate(site.page("<table><tr><th>{}<th>{}<th></tr>".format(*headings) + f"{rows}</table>{script}"))
    lesson = BrowserLesson(name="delete", steps=[DELETE])
    if deleted:
        web.replay(lesson, {"name": name})
    else:
        with pytest.raises(iris.ReplayError):
            web.replay(lesson, {"name": name})
    assert web.page.evaluate("log") == deleted
