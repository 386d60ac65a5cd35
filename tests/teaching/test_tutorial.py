import shlex
from pathlib import Path
from urllib.parse import unquote

from iris import Target
from iris.cli import main
from iris.lessons.storage import LessonStore
from tests.support.docs import blocks
from tests.teaching.test_terminal import typing

PAGE = "docs/tutorial.md"


def test_the_tutorial_records_runs_and_repairs_a_job(web, site, capsys):
    form, redesigned = blocks(PAGE, "html")
    site.routes["/invite"] = "<p role=status>Invitation sent</p>"
    web.navigate(site.page(form, "/team"))
    with web.record("invite") as recording:
        web.type(Target("textbox", "Email"), "ann@example.com")
        web.click(Target("button", "Send invite"))
    LessonStore().save(recording.lesson)
    Path("people.csv").write_text(blocks(PAGE, "csv")[0])

    *commands, fix = (shlex.split(line)[1:] for block in blocks(PAGE, "sh") for line in block.splitlines())
    assert [main(command) for command in commands] == [0] * 4
    assert "Confirmed" in capsys.readouterr().out

    site.page(redesigned, "/team")
    assert typing("/member\n1\n", *fix).returncode == 0
    assert LessonStore().load("invite").steps[1].element_name == "Add as member"
    sent = [f"email={name}@example.com" for name in ("ann", "bob", "cara", "dev")]
    assert [unquote(body) for *_, body in site.writes] == [*sent, "email=eve@example.com&as=member"]
