import pytest

from tests.matching.pages import el, pick, record, table

FORM = "/html[1]/body[1]/main[1]/form[1]"
ELSEWHERE = "/html[1]/body[1]/div[2]/section[1]/div[3]"


def button(name, role="button", **attrs):
    attrs = {"class": "primary", **attrs}
    return el(role, name, attrs=attrs, path=f"{FORM}/button[1]", nearby_text="Your details", selector="form button")


def test_an_unchanged_page_is_never_healed():
    page = [
        button("Save"),
        *table("Ann | Active", "Ann Lee | Active", "Milk", "Milk"),
        *(el("textbox", path=f"{FORM}/input[{n}]", at=(40 * n, 50)) for n in (1, 2, 3)),
        el("link", "Help", path="/html[1]/body[1]/header[1]/a[1]", attrs={"href": "/help"}),
        el("link", "Help", path="/html[1]/body[1]/footer[1]/a[1]", attrs={"href": "/help"}, at=(10, 900)),
        *(
            el("textbox", "City", sections=(title,), path=f"{FORM}/p[{len(title)}]")
            for title in ("Billing", "Shipping")
        ),
    ]
    for element in page:
        for whole_row in (False, True):
            choice = pick(record(element, page, writes=True, whole_row=whole_row), page)
            assert choice.element is element and not choice.healed and choice.confidence >= 0.4


@pytest.mark.parametrize(
    ("role", "name", "healed"),
    [("button", "Sign in", False), ("button", "Log in", True), ("link", "Sign in", True), ("link", "Login", True)],
)
def test_a_redesign_is_followed(role, name, healed):
    old = button("Sign in")
    new = el(role, name, attrs={"class": "css-1x9ab3"}, path=f"{ELSEWHERE}/x[1]", at=(900, 500), size=(120, 30))
    choice = pick(record(old, [old]), [button("Sign up"), button("Sign out"), new])
    assert (choice.element, choice.healed) == (new, healed)
    assert choice.confidence >= 0.4


@pytest.mark.parametrize(
    ("was", "now"),
    [("Save", "Save changes"), ("Save", "Update"), ("Create", "Create issue"), ("Add to cart", "Add to basket")],
)
def test_a_reworded_button_that_kept_its_id_heals_and_says_what_changed(was, now):
    old, new = button(was, id="go"), button(now, id="go")
    choice = pick(record(old, [old], writes=True), [new])
    assert (choice.element, choice.healed, choice.strategy) == (new, True, "fuzzy_name")
    assert choice.evidence[0] == f'name "{was}" is now "{now}"' and "same id" in choice.evidence


@pytest.mark.parametrize("writes", [False, True])
@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("Save", "Delete everything"),
        ("Save", "Archive"),
        ("Save", "Frobnicate"),
        ("Save", "Save and continue editing"),
        ("Save", "Save as…"),
        ("Save", "Don’t save"),
        ("Delete", "Delete all"),
        ("Delete", "Delete account"),
        ("Delete file", "Delete files"),
        ("Subscribe", "Unsubscribe"),
        ("Follow", "Following"),
        ("Turn on", "Turn off"),
        ("Approve request", "Reject request"),
        ("Pay $5", "Pay $50"),
        ("Pay $5", "Pay €5"),
        ("Order 1041", "Order 1042"),
        ("Copy (2)", "Copy (3)"),
        ("Plan A", "Plan B"),
        ("Plan", "Plan B"),
        ("Maria", "Marta"),
        ("Invite Ann", "Invite Bob"),
        ("+", "-"),
        ("Zoom +", "Zoom -"),
        ("Checking to savings", "Savings to checking"),
        ("Speichern", "Nicht speichern"),
        ("Speichern", "Alle speichern"),
        ("保存", "不保存"),
        ("Zapisz", "Usuń"),
    ],
)
def test_a_name_of_another_meaning_vetoes_the_same_id_and_position(was, now, writes):
    old, new = button(was, id="go"), button(now, id="go")
    choice = pick(record(old, [old], writes=writes), [new])
    assert choice.reason == "not_found" and choice.candidates[0].element is new and choice.candidates[0].why


def test_a_neighbour_that_slides_into_the_place_is_not_taken():
    for was, now in (("Export", "Export PDF"), ("Ann", "Ann Lee")):
        old = button(was)
        assert pick(record(old, [old]), [button(now)]).reason == "not_found"
    icon = el("button", attrs={"class": "icon-pencil"}, path=f"{FORM}/button[1]")
    assert pick(record(icon, [icon]), [button("Delete")]).reason == "not_found"
    other = el("button", attrs={"class": "icon-trash"}, path=f"{FORM}/button[1]")
    assert pick(record(icon, [icon]), [other]).reason == "not_found"


def test_a_step_that_wrote_needs_more_than_a_link():
    old, new = button("Help", "link", href="http://a.test/help"), button("Support", "link", href="http://b.test/help")
    assert pick(record(old, [old]), [new]).element is new
    assert pick(record(old, [old], writes=True), [new]).reason == "not_found"


def test_the_same_button_in_a_dialog_that_now_destroys_is_refused():
    old = el("button", "OK", sections=("Save changes?",), in_dialog=True)
    new = el("button", "OK", sections=("Delete everything?",), in_dialog=True)
    assert pick(record(old, [old]), [new]).reason == "not_found"


ROWS = ("Alice | Pending | 2031-03-09", "Bob | Pending | 2031-03-10", "Carol | Paid | 2031-03-11")


@pytest.mark.parametrize("whole_row", [False, True])
class TestRows:
    def step(self, rows, whole_row):
        page = table(*rows)
        return record(page[0], page, writes=True, whole_row=whole_row)

    def test_a_row_is_followed_through_a_sort(self, whole_row):
        page = table(*ROWS[::-1])
        choice = pick(self.step(ROWS, whole_row), page)
        assert choice.element is page[2] and not choice.healed

    def test_a_row_whose_status_and_date_changed_is_still_that_row(self, whole_row):
        page = table("Bob | Pending | 2031-03-09", "Alice | Shipped | 2 hours ago")
        choice = pick(self.step(ROWS, whole_row), page)
        assert (choice.element, choice.healed) == (page[1], whole_row)

    def test_a_renamed_button_is_found_in_its_row(self, whole_row):
        page = table(*ROWS[::-1], name="Remove", role="link")
        assert pick(self.step(ROWS, whole_row), page).element is page[2]

    @pytest.mark.parametrize(
        ("rows", "left"),
        [
            (ROWS, "Bob | Pending | 2031-03-09"),
            (ROWS[:1], "Bob | Pending | 2031-03-09"),
            (ROWS, "Alice Lee | Pending | 2031-03-09"),
            (("Alice | Bob", "Carol | Alice"), "Carol | Alice"),
            (("Ann | Lee | Active", "Ann | Smith | Active"), "Ann | Smith | Active"),
            (("Backup | 2031-03-09", "Backup | 2031-03-10"), "Backup | 2031-03-10"),
            (("Order 1041 | Open", "Order 1042 | Open"), "Order 1042 | Open"),
            (("1 | Alice", "2 | Bob"), "1 | Bob"),
            (("Build | Failed", "Build | Passed"), "Build | Passed"),
        ],
    )
    def test_another_row_is_never_picked_though_it_is_the_only_one_and_in_the_old_place(self, rows, left, whole_row):
        assert pick(self.step(rows, whole_row), table(left)).reason == "not_found"


def test_twins_that_only_their_place_told_apart_are_refused_once_their_number_changes():
    page = table("", "", "")
    step = record(page[0], page)
    for count in (1, 2, 4):
        assert pick(step, table(*[""] * count)).element is None


def test_a_parameter_picks_its_own_row_whatever_the_recording_pointed_at():
    page = table(*ROWS)
    step = record(page[0], page, writes=True)
    choice = pick(step.model_copy(update={"element_context": "carol"}), page, "context")
    assert choice.element is page[2] and not choice.healed
    for absent in ("Alic", "Dora", "Lee"):
        filled = step.model_copy(update={"element_context": absent})
        assert pick(filled, table("Alice", "Ann Lee"), "context").reason == "not_found"


def test_a_parameter_picks_its_own_link_and_is_never_healed():
    def users(*names):
        links = zip(names, table(*(f"{name}@x.test | Staff" for name in names), role="link"), strict=True)
        return [e.model_copy(update={"name": name, "attributes": {"href": f"/u/{e.ref_id}"}}) for name, e in links]

    page = users("maria", "tom")
    step = record(page[0], page).model_copy(update={"element_name": "ines"})
    live = [*users("maria", "tom", "ines"), el("link", "ines", path="/html[1]/body[1]/ul[1]/li[1]/a[1]")]
    choice = pick(step, live, "name")
    assert choice.element is live[2] and not choice.healed
    assert pick(step, users("maria", "ines."), "name").reason == "not_found"
    assert pick(step, users("ines", "ines"), "name").reason == "ambiguous"


def pickers(modern):
    page = []
    for row, (key, title) in enumerate((("groups", "groups"), ("user_permissions", "user permissions")), 1):
        place = {"at": (500, 400 * row), "sections": ("Permissions",)}
        path = f"{FORM}/fieldset[3]/div[{row}]"
        name = f"Available {title} Choose {title} by selecting them and then select the arrow." if modern else "Filter"
        attrs = {"id": f"id_{key}_from"}
        page.append(el("listbox", name, name_inferred=not modern, attrs=attrs, path=f"{path}/select[1]", **place))
        for verb, suffix in (("Choose", "add"), ("Remove", "remove")):
            if modern:
                attrs = {"id": f"id_{key}_{suffix}", "class": f"selector-{suffix}"}
                page.append(el("button", f"{verb} selected {title}", attrs=attrs, path=f"{path}/button[1]", **place))
            else:
                attrs = {"id": f"id_{key}_{suffix}_link", "class": f"selector-{suffix}", "href": "#"}
                context = f"{title}: | Filter"
                page.append(el("link", verb, attrs=attrs, path=f"{path}/ul[1]/li[1]/a[1]", context=context, **place))
    return page


@pytest.mark.parametrize(("index", "action"), [(3, "form_input"), (4, "click")])
def test_the_permission_picker_survives_an_upgrade_and_is_never_taken_for_the_group_picker(index, action):
    old, new = pickers(modern=False), pickers(modern=True)
    step = record(old[index], old, action=action)
    choice = pick(step, new)
    assert choice.element is new[index] and choice.healed
    assert pick(step, new[:3]).element is None
    assert pick(step, old[:3]).element is None


def test_a_menu_item_survives_a_new_role_and_a_lost_plural():
    old = el("menuitem", "Run Selected Cells Shift+Enter")
    names = ("Run Selected Cell Shift+Enter", "Run Selected Cell and Insert Below Alt+Enter", "Run All Cells")
    new = [el("menuitemcheckbox", name) for name in names]
    assert pick(record(old, [old]), new).element is new[0]
    assert pick(record(old, [old]), new[1:]).element is None


def test_a_card_that_became_a_button_with_a_doubled_name_stays_in_its_section():
    def cards(role, name):
        return [el(role, name, sections=(title, "Launcher")) for title in ("Notebook", "Console")]

    old, new = cards("clickable", "Python 3 (ipykernel)"), cards("button", "Python 3 (ipykernel) Python 3 (ipykernel)")
    assert pick(record(old[0], old), new).element is new[0]
    assert pick(record(old[0], old), new[1:]).element is None


def test_text_that_a_step_reads_may_change():
    old, new = (el("status", f"{count} items left", attrs={"id": "todo-count"}) for count in (2, 3))
    assert pick(record(old, [old], action="extract"), [new]).element is new


def test_a_test_id_that_every_row_has_vouches_for_none_of_them():
    def people(*names):
        return [el("checkbox", name, attrs={"name": "member", "data-testid": "person"}) for name in names]

    for recorded, live in ((("Ann", "Bob"), ("Ann Lee",)), (("Ann",), ("Ann Lee", "Bob"))):
        page = people(*recorded)
        assert pick(record(page[0], page), people(*live)).reason == "not_found"


def test_a_field_that_kept_its_id_may_be_relabelled_but_not_repurposed():
    def field(name):
        return el("textbox", name, attrs={"id": "contact"}, path=f"{FORM}/input[1]")

    step = record(field("Email"), [], action="type")
    assert pick(step, [field("Work email")]).healed
    assert pick(step, [field("Phone")]).reason == "not_found"


def test_a_name_that_spells_out_its_id_is_the_same_action():
    old, new = pickers(modern=False), pickers(modern=True)
    assert pick(record(old[5], old), new).element is new[5]


def test_an_option_survives_its_prefix_being_written_out():
    old = el("option", "auth | group | Can view group")
    new = [el("option", f"Authentication and Authorization | group | Can {verb} group") for verb in ("view", "add")]
    assert pick(record(old, [old]), new).element is new[0]
    assert pick(record(old, [old]), new[1:]).element is None


def test_a_menu_item_is_not_tied_to_the_items_beside_it():
    old = el("menuitem", "Run All", context="Run Cells | Stop", path="/html[1]/body[1]/ul[1]/li[2]")
    new = el("menuitem", "Run All", context="Run Cell | Stop", path=old.path)
    assert record(old, [old]).element_context is None
    assert pick(record(old, [old], whole_row=True), [new]).element is new


def test_a_count_badge_may_change():
    old, new = button("Issues 0", "link"), button("Issues 1", "link")
    assert pick(record(old, [old]), [new]).element is new


@pytest.mark.parametrize(("role", "name"), [("link", "Sign in"), ("button", "Log in")])
def test_a_lookalike_that_was_already_there_is_no_heal(role, name):
    submit, other = button("Sign in"), el(role, name, path=f"{ELSEWHERE}/a[1]")
    step = record(submit, [submit, other])
    assert pick(step, [submit, other]).element is submit
    assert pick(step, [other]).reason == "not_found"


def test_a_placeholder_that_two_fields_share_does_not_make_one_the_other():
    page = [el("textbox", name, attrs={"placeholder": "Filter"}) for name in ("Available groups", "Available users")]
    assert pick(record(page[0], page, action="type"), page[1:]).reason == "not_found"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Bestellung", "Bestellung stornieren"),
        ("承認", "承認しない"),
        ("登録", "登録解除"),
        ("Onayla", "Onayla geri al"),
        ("Approve", "Approve nothing"),
        ("Approve", "Approve ❌"),
        ("会社", "社会"),
    ],
)
def test_words_that_iris_cannot_read_are_not_outweighed_by_the_same_id(one, other):
    for was, now in ((one, other), (other, one)):
        old = button(was, id="act")
        assert pick(record(old, [old]), [button(now, id="act")]).reason == "not_found"


def test_an_icon_that_gained_an_unknown_name_is_not_pressed_for_its_id():
    old, new = button("", id="act"), button("Usuń", id="act", **{"class": "danger"})
    assert pick(record(old, [old]), [new]).reason == "not_found"


@pytest.mark.parametrize(
    ("was", "now"), [("2 pages", "3 pages"), ("2 Pages", "1 Page"), ("Akte (2 Seiten)", "Akte (14 Seiten)")]
)
def test_a_count_in_a_name_is_not_its_identity(was, now):
    old, new = button(was, "link", href="/pages"), button(now, "link", href="/pages")
    assert pick(record(old, [old]), [new, button("2 images", "link")]).element is new
    assert pick(record(old, [old]), [button(now, "link", href="/drafts")]).element is None


def test_a_number_that_tells_choices_or_amounts_apart_is_no_count():
    two, three = button("2 seats"), button("3 seats")
    assert pick(record(two, [two, three]), [three]).element is None
    assert pick(record(two, [two], writes=True), [three]).element is None
    old = button("2 seats", "option")
    assert pick(record(old, [old]), [button("3 seats", "option")]).element is None


@pytest.mark.parametrize(
    ("was", "now", "heals"),
    [
        ("/users/add/", "/users/add", True),
        ("/users/add/", "/groups/add/", False),
        ("/users?id=1", "/users?id=2", False),
        ("https://a.test/help", "https://b.test/help", False),
        ("/", "/", False),
        ("#top", "#top", False),
    ],
)
def test_a_link_that_is_gone_heals_to_another_link_to_the_same_address(was, now, heals):
    old = button("Invite someone", "link", href=was)
    step = record(old, [old])
    step.expect.url = was
    far = {"attrs": {"href": now}, "size": (30, 10), "at": (900, 900)}
    page = [el("link", name, path=f"/html[1]/body[1]/footer[{len(name)}]/a[1]", **far) for name in ("Neu", "Hinzu")]
    choice = pick(step, page)
    assert (choice.element is not None, choice.healed) == (heals, heals)


def test_candidates_are_ranked_by_what_was_recorded():
    old, new = button("Senden"), button("Abschicken")
    menu = [
        el("button", f"Menü {letter}", path=f"/html[1]/body[1]/nav[1]/button[{n}]") for n, letter in enumerate("abcdef")
    ]
    assert pick(record(old, [old]), [*menu, new]).candidates[0].element is new


@pytest.mark.parametrize(
    ("was", "now", "heals"),
    [
        ("hr › Leave", "Human Resources › Leave", False),
        ("fin > Invoices", "Finance > Invoices", True),
        ("Niger > Cities", "Nigeria > Cities", False),
    ],
)
def test_a_path_heals_only_where_a_slug_became_its_title(was, now, heals):
    old = el("option", was)
    assert bool(pick(record(old, [old]), [el("option", now)]).element) is heals


def test_a_nameless_editor_is_found_once_the_map_names_it_after_its_wrapper():
    place = {"sections": ("Notes",), "size": (900, 20)}
    old = el("textbox", tag="textarea", path=f"{FORM}/textarea[1]", **place)
    new = el("textbox", "Cell content", tag="div", name_inferred=True, path=f"{FORM}/p[1]/div[1]", **place)
    other = el("textbox", "Title", tag="div", name_inferred=True, path=f"{FORM}/p[2]/div[1]", **place)
    step = record(old, [old], action="type")
    assert pick(step, [new]).element is new
    assert pick(step, [new, other]).element is None
