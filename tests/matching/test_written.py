import pytest

from iris.matching import describe_wanted
from tests.matching.pages import el, pick, table, written


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("email", "Email:"),
        ("Email *", "EMAIL"),
        ("First name", "First\u00a0 name: *"),
        ("Don't save", "Don’t save"),
        ("Café", "Cafe\u0301"),
        ("Save", "\uf0c7 Save"),
        ("Name", "Ｎａｍｅ："),
        ("Open...", "Open…"),
    ],
)
def test_typography_does_not_matter(wanted, found):
    choice = pick(written("button", wanted), [el("button", found), el("button", "Other")])
    assert (choice.element.name, choice.strategy, choice.confidence, choice.healed) == (found, "role_name", 0.9, False)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("Log in", "Login"),
        ("Sign-up", "Sign up"),
        ("E-mail", "Email"),
        ("Save as", "Save as…"),
        ("Order", "Orders"),
        ("Inbox", "Inbox (3)"),
        ("Issues", "Issues 12"),
        ("Save", "Save Ctrl+S"),
        ("Undo", "Undo (⌘Z)"),
        ("Next", "Next ›"),
        ("Got it", "Got it!"),
        ("Terms and conditions", "Terms & Conditions"),
        ("Phone", "Phone (optional)"),
    ],
)
def test_a_respelled_name_is_found_and_reported_as_healed(wanted, found):
    choice = pick(written("button", wanted), [el("button", found)])
    assert (choice.strategy, choice.healed) == ("fuzzy_name", True)
    assert 0.4 <= choice.confidence <= 0.6


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Delete", "Delete all"),
        ("Delete file", "Delete files"),
        ("Subscribe", "Unsubscribe"),
        ("Order 1041", "Order 1042"),
        ("Order 1041", "Order 10410"),
        ("Order", "Order (1041)"),
        ("Issue", "Issue 12"),
        ("Report", "Report (2)"),
        ("Inbox (2)", "Inbox (3)"),
        ("Save", "Save and continue editing"),
        ("Save", "Don't save"),
        ("Maria", "Marta"),
        ("Robert", "Roberts"),
        ("New", "News"),
        ("Log in", "Log out"),
        ("Plan A", "Plan B"),
        ("Plan A", "Plan As"),
        ("+", "-"),
        ("<", "<<"),
        ("...", "?"),
        ("C", "C++"),
        ("C", "C#"),
        ("A", "A-"),
        ("5", "-5"),
        ("$5", "€5"),
        ("1.5", "15"),
        ("10²", "102"),
        ("> 5", "< 5"),
        ("Re-sign", "Resign"),
        ("Now here", "Nowhere"),
        ("ann.lee", "ann lee"),
        ("Anmelden", "Abmelden"),
        ("保存", "不保存"),
        ("कम", "काम"),
        ("\uf0c7", "\uf1f8"),
        ("Copy (2)", "Copy (3)"),
    ],
)
def test_a_near_name_is_another_name(one, other):
    for wanted, found in ((one, other), (other, one)):
        assert pick(written("button", wanted), [el("button", found)]).reason == "not_found"


def test_exact_case_wins_among_names_that_differ_only_by_case():
    page = [el("button", "ok"), el("button", "OK")]
    assert pick(written("button", "OK"), page).element is page[1]
    assert pick(written("button", "Ok"), page).reason == "ambiguous"


def test_a_field_answers_to_its_name_then_label_placeholder_name_attribute_and_id():
    page = [
        el("textbox", "Login"),
        el("textbox", "a", text="Login:"),
        el("textbox", "b", attrs={"placeholder": "Login"}),
        el("textbox", "c", attrs={"name": "login"}),
        el("textbox", "d", attrs={"id": "login"}),
    ]
    for start in range(len(page)):
        choice = pick(written("textbox", "login", action="type"), page[start:])
        assert choice.element is page[start] and not choice.healed


def test_confusable_roles_match_and_the_exact_role_wins():
    search, combo, text = el("searchbox", "Find"), el("combobox", "Find", tag="input"), el("textbox", "Find")
    step = written("textbox", "Find", action="type")
    assert pick(step, [search]).element is search
    assert pick(step, [combo]).element is combo
    assert pick(step, [search, combo, text]).element is text
    assert pick(step, [el("combobox", "Find", tag="select")]).reason == "not_found"
    assert pick(written("image", "Logo"), [el("img", "Logo")]).element
    assert pick(written("button", "Find"), [el("link", "Find")]).candidates[0].why == "its role is link"


def test_typing_goes_to_the_field_and_never_to_its_label():
    label, field = el("text", "Email"), el("textbox", "", attrs={"name": "email"})
    assert pick(written(None, "Email", action="type"), [label, field]).element is field
    assert pick(written(None, "Email", action="type"), [label, el("clickable", "Email")]).reason == "not_found"


def test_a_control_beats_text_of_the_same_name():
    page = [el("heading", "Sign in"), el("text", "Sign in"), el("button", "Sign in")]
    assert pick(written(None, "Sign in"), page).element is page[2]
    assert pick(written(None, "Sign in"), [*page, el("link", "Sign in")]).reason == "ambiguous"


def test_nested_duplicates_are_no_tie_when_reading():
    outer, inner = el("status", "Saved", path="/p[1]"), el("text", "Saved", path="/p[1]/b[1]")
    step = written(None, "Saved", action="assert")
    assert pick(step, [outer, inner]).element is inner
    assert pick(step, [outer, el("text", "Saved", path="/p[10]")]).reason == "ambiguous"


def test_a_role_alone_must_be_the_only_one():
    page = table("milk", "eggs", name="", role="checkbox")
    assert pick(written("checkbox"), page).reason == "ambiguous"
    assert pick(written("checkbox", context="eggs"), page).element is page[1]


@pytest.mark.parametrize(
    ("wanted", "context", "found"),
    [
        ("Parcel 12", "Parcel 123", False),
        ("Parcel 12", "Parcel 12-B", False),
        ("12", "12.50", False),
        ("5", "-5", False),
        ("ann", "joann@x.org", False),
        ("ann", "ann@x.org", False),
        ("ann", "ann.lee", False),
        ("Brien", "O'Brien", False),
        ("C", "C++ | 3 books", False),
        ("Lee Ann", "Ann Lee", False),
        ("東京1", "東京12号", False),
        ("Parcel 12", "Parcel 12, late", True),
        ("1041", "Order #1041.", True),
        ("Ann", "Ann’s order", True),
        ("Ann Active", "Ann | Active | Admin", True),
        ("Ann | Active", "Ann Active", True),
        ("東京", "本社は東京です", True),
    ],
)
def test_context_is_found_only_as_whole_tokens(wanted, context, found):
    assert bool(pick(written("button", "Delete", wanted), table(context)).element) is found


def test_a_whole_cell_beats_part_of_one_which_beats_a_section():
    page = [*table("Ann | Admin", "Ann Lee | Admin"), el("button", "Delete", sections=("Team", "Ann"))]
    for start in range(3):
        assert pick(written("button", "Delete", "Ann"), page[start:]).element is page[start]


def test_a_row_without_the_button_does_not_pass_the_click_to_a_longer_name():
    page = [table("Ann | Owner", name="Edit")[0], table("", "Ann Lee | Admin")[1]]
    assert pick(written("button", "Delete", "Ann"), page).reason == "not_found"


def test_twins_are_refused_with_each_one_listed():
    page = table("Blue mug", "Tea towel", name="Remove")
    step = written("button", "Remove", element_ref=page[0].ref_id, element_bounds=page[0].bounds)
    choice = pick(step, page)
    assert (choice.reason, choice.detail) == ("ambiguous", '2 buttons are named "Remove"')
    assert [candidate.element for candidate in choice.candidates] == page


@pytest.mark.parametrize(
    ("state", "other", "ties"),
    [
        ({"inert": True}, {}, False),
        ({"covered": True}, {"in_dialog": True}, False),
        ({"covered": True}, {}, True),
        ({"disabled": True}, {}, True),
        ({"offscreen": True}, {}, True),
    ],
)
def test_only_a_modal_takes_a_twin_out_of_the_running(state, other, ties):
    page = [el("button", "Save", **state), el("button", "Save", **other)]
    assert pick(written("button", "Save"), page).element is (None if ties else page[1])
    assert pick(written("button", "Save"), page[:1]).element is page[0]


def test_a_selector_or_ref_whose_element_means_something_else_is_no_match():
    changed = el("button", "Delete everything", selector="#go")
    step = written("button", "Save", element_selector="#go", element_ref=changed.ref_id)
    choice = pick(step, [changed])
    assert choice.reason == "not_found" and choice.candidates[0].element is changed


def test_a_selector_alone_must_match_one_element():
    page, step = table("a", "b"), written(element_selector="td button")
    choice = pick(step, page, selected=frozenset({page[1].ref_id}))
    assert (choice.element, choice.strategy, choice.confidence) == (page[1], "selector", 0.95)
    assert pick(step, page, selected=frozenset(e.ref_id for e in page)).reason == "ambiguous"
    assert pick(step, page, selected=frozenset()).reason == "not_found"


def test_a_parameter_is_never_respelled_and_an_empty_one_matches_nothing():
    assert pick(written("link", "Order"), [el("link", "Orders")], "name").reason == "not_found"
    assert pick(written("link", "ann  LEE"), [el("link", "Ann Lee")], "name").element
    assert pick(written("link", ""), [el("link", "Ann")], "name").reason == "not_found"
    assert pick(written("button", "Delete", " "), table("Ann"), "context").reason == "not_found"


def test_a_miss_lists_five_near_candidates_at_most_with_reasons():
    page = [el("link", "Home"), *(el("link", f"Order {number}") for number in range(1042, 1050))]
    choice = pick(written("link", "Order 1041"), page)
    assert [candidate.why for candidate in choice.candidates] == ["its number differs"] * 5


def test_the_wanted_element_is_described_as_a_person_would():
    assert describe_wanted(written("button", "Remove", "Blue mug")) == 'button "Remove" in "Blue mug"'
    assert describe_wanted(written(element_selector="#go")) == 'element at "#go"'


@pytest.mark.parametrize(
    ("value", "row", "found"),
    [
        ("Ann", "Ann Lee | Bern", False),
        ("Lee", "Ann Lee | Bern", False),
        ("田中", "田中村 | Bern", False),
        ("milk", "oat milk", False),
        ("Bob", "Carl | Bob", False),
        ("4", "42 | Mug | 4", False),
        ("ann lee", "Ann Lee | Bern", True),
        ("田中", "田中 | Bern", True),
        ("Ann", "Ann (admin)", True),
        ("Ann", "7 | Active | Ann | Bob", True),
        ("1041", "1 | Order #1041 | Ann", True),
        ("ann@x.org", "Ann Lee | ann@x.org", True),
        ("Ann Lee", "Ann | Lee | Admin", True),
    ],
)
def test_a_parameter_counts_only_in_its_own_column_and_never_in_a_longer_name(value, row, found):
    assert bool(pick(written("button", "Delete", value), table(row), "context").element) is found
