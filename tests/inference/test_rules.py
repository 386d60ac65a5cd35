"""Each rule of inference, on captures and with no browser. `make_captures.py` has the pages and what was done."""

import json

import pytest

from iris.capture.files import read_capture
from iris.cli import main
from iris.inference.lesson import infer
from iris.lessons import editing
from iris.lessons.files import to_data
from iris.lessons.storage import LessonStore
from iris.masking import Masker
from tests.inference.make_captures import FOLDER, PASSWORD


def inferred(name):
    file = read_capture(FOLDER / f"{name}.capture")
    return infer(file.name, file.capture, Masker(*file.secrets))


def rules(name):
    return [[rule for rule, _ in event.decisions] for event, _ in inferred(name).steps]


def test_a_clicked_row_radio_and_box_are_parameters_under_their_own_names():
    lesson = inferred("edit_row").lesson
    assert {name: (each.default, each.picked) for name, each in lesson.parameters.items()} == {
        "customer": ("Bob Ray", True),
        "phone": ("555-0177", False),
        "plan": ("Crew", True),
        "newsletter": ("true", True),
    }
    assert [each[0] for each in rules("edit_row")] == [
        "record_in_a_list", "typed_value", "one_of_a_group", "box_alone", "carries_data",
    ]  # fmt: skip
    assert lesson.steps[0].follows[0].column == "Customer"


def test_a_lesson_keeps_no_neighbour_and_nothing_that_the_form_held_already():
    text = json.dumps(to_data(inferred("edit_row").lesson))
    assert [each for each in ("Ann Lee", "Cy Dow", "Oslo", "555-0100") if each in text] == []


def defaults(name):
    lesson = inferred(name).lesson
    assert lesson.gaps == []
    return [each.default for each in lesson.parameters.values()]


def test_a_box_that_names_its_card_and_an_entry_that_is_sent_by_id_are_picks_and_the_menu_is_none():
    assert defaults("box_and_menus") == ["Bob Ray", "Summer"]


def test_any_button_of_a_card_picks_it_by_its_name_and_not_by_a_generated_id():
    assert defaults("first_of_two_buttons") == ["Bob Ray"]


def test_a_choice_is_rehearsed_within_its_own_group():
    assert defaults("two_groups_of_radios") == ["Cloth"]


def test_an_address_that_an_autosave_wrote_is_not_expected():
    steps = inferred("autosave_moves_the_address").lesson.steps
    assert [step.expect.url for step in steps if step.expect and step.expect.url] == []


def test_a_menus_entry_is_not_known_by_its_neighbours_nor_a_field_by_what_it_holds():
    contexts = [step.element_context or "" for step in inferred("sidebar_and_widget").lesson.steps]
    assert contexts[0] == ""
    assert "Lima" not in contexts[1]


def test_a_parameter_is_named_after_its_own_label_and_not_the_next_fields():
    lesson = inferred("two_fields_in_a_row").lesson
    assert (list(lesson.parameters), lesson.steps[0].element_context) == (["priority"], None)


def test_a_draft_and_a_heartbeat_are_no_required_writes():
    steps = inferred("busy_form").lesson.steps
    writes = [(write.url, write.optional) for step in steps if step.expect for write in step.expect.writes]
    assert writes == [("/draft", True), ("/save", False)]
    assert steps[-1].expect.writes[0].carries == {"title": ["title"], "note": ["note"]}


def test_a_tab_that_starts_a_request_stays_and_a_click_before_typing_goes():
    assert [step.action_type.value for step in inferred("busy_form").lesson.steps] == ["type", "key", "type", "click"]


def test_a_click_before_typing_stays_if_it_closed_a_list():
    steps = inferred("list_left_open").lesson.steps[2:]
    assert [(step.action_type.value, step.element_name) for step in steps] == [
        ("click", "Note"), ("type", "Note"), ("type", "Room"),
    ]  # fmt: skip


def test_the_answer_to_a_prompt_is_data_of_the_press_that_raised_it():
    expect = inferred("prompt").lesson.steps[0].expect
    assert (expect.writes[0].carries, expect.message) == ({"caption": ["caption"]}, "Created label {{caption}}")


def test_a_menus_entry_is_not_picked_by_an_entry_of_its_submenu():
    assert defaults("submenu") == ["Archive"]


def test_an_addition_is_not_the_whole_text():
    lesson = inferred("addition").lesson
    assert (lesson.steps[0].action_type.value, lesson.steps[0].action_value) == ("append", "\n{{value}}")
    assert lesson.parameters["value"].default == "No dogs."
    assert "Ring twice" not in json.dumps(to_data(lesson))


def test_a_hit_follows_the_search_by_its_whole_name_though_the_words_are_highlighted():
    lesson = inferred("search_shows_key").lesson
    (key,) = lesson.steps[-1].follows
    assert (key.value, key.by, key.column, key.part, lesson.gaps) == ("{{search}}", "text", "Customer", None, [])


def test_a_lone_hit_that_never_shows_its_key_is_asked_about():
    lesson = inferred("search_hides_key").lesson
    assert [(gap.kind, gap.question) for gap in lesson.gaps] == [
        ("unseen_key", "Does this search find only exact matches?")
    ]
    assert [editing.answer_gap(lesson, 1, yes).gaps[0].accepted for yes in (True, False)] == [True, False]


def test_one_of_several_hits_is_offered_a_parameter_of_its_own():
    lesson = inferred("one_of_several_hits").lesson
    assert [gap.kind for gap in lesson.gaps] == ["unknown_record"]
    answered = editing.answer_gap(lesson, 1, True)
    assert (answered.gaps, list(answered.parameters)) == ([], ["search", "customer"])
    assert [(key.value, key.column) for key in answered.steps[-1].follows] == [("{{customer}}", "Customer")]


def test_a_number_that_the_site_issued_is_an_output_and_no_parameter():
    lesson = inferred("issued_number").lesson
    assert (list(lesson.parameters), lesson.steps[1].output) == (["item"], "order_number")
    assert lesson.steps[2].action_value == "{{order_number}}"


def test_secrets_and_personal_numbers_stay_out_of_a_lesson_and_a_secretary_is_none():
    lesson = inferred("private_values").lesson
    assert {name: (each.default, each.secret) for name, each in lesson.parameters.items()} == {
        "secretary": ("Ann Smith", False),
        "social_security_number": (None, False),
        "iban": (None, False),
        "senha": (None, True),
    }
    text = json.dumps(to_data(lesson))
    assert [each for each in ("219-09-9999", "GB82WEST", "Okonkwo", PASSWORD) if each in text] == []


def test_a_capture_holds_no_part_of_a_typed_password():
    assert PASSWORD[:5] not in (FOLDER / "private_values.capture").read_text()


def test_the_command_explains_each_step_and_replaces_no_edited_lesson(capsys):
    command = ["lessons", "infer", str(FOLDER / "edit_row.capture"), "--name", "edit"]
    assert main([*command, "--explain"]) == 0
    assert "record_in_a_list: it was picked among its like, and is the parameter customer" in capsys.readouterr().out
    store = LessonStore()
    store.save(editing.rename_parameter(store.load("edit"), "phone", "mobile"))
    assert main(command) == 2
    assert "mobile" in store.load("edit").parameters


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda text: text.replace('"format_version": 1', '"format_version": 2', 1), "newer_format"),
        (lambda text: text[: len(text) // 2], "bad_recording"),
        (lambda text: "", "bad_recording"),
        (lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"), None),
    ],
)
def test_a_capture_reads_as_people_save_it_or_is_refused_by_its_cause(change, reason, tmp_path, capsys):
    (tmp_path / "job.capture").write_bytes(change((FOLDER / "edit_row.capture").read_text()).encode())
    main(["lessons", "infer", "job.capture", "--json"])
    assert json.loads(capsys.readouterr().out).get("reason") == reason
