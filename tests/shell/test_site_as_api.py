"""The docs' example: three jobs recorded in a Django admin from the shell, and served as its API."""

import json
import shlex

import pytest

pytest.importorskip("mcp")

from tests.mcp_server.talking import connect, stdio, text_of
from tests.support.django_site import PASSWORD, django_admin
from tests.support.docs import blocks

pytestmark = pytest.mark.slow


def test_recorded_jobs_become_the_sites_api(script, tmp_path, monkeypatch):
    recording, serving = [block for block in blocks("docs/mcp.md", "sh") if "log_in" in block]
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", PASSWORD)
    with django_admin(tmp_path, users=5) as admin:
        script(recording.replace("https://admin.example", admin.origin))
        server = stdio(tmp_path, *shlex.split(serving)[2:], IRIS_SECRET_PASSWORD=PASSWORD, IRIS_TIMEOUT_MS="5000")
        with connect(server) as agent:
            assert {name: tool.annotations.read_only_hint for name, tool in agent.tools().items()} == {
                "lesson_add_group": False,
                "lesson_find_users": True,
                "lesson_set_email": False,
            }
            for call in json.loads(blocks("docs/mcp.md", "json")[0]):
                result = agent.result(call["name"], **call["arguments"])
                assert not result.is_error and result.structured_content["confirmed"], text_of(result)
            assert [row["Username"] for row in result.structured_content["outputs"]["users"]] == ["member002"]
            assert "already exists" in agent.refused("lesson_add_group", name="Authors")
            admin.query("DELETE FROM django_session")
            agent("lesson_add_group", name="Readers")
        assert admin.query("SELECT name FROM auth_group ORDER BY id") == [("Editors",), ("Authors",), ("Readers",)]
        assert admin.query("SELECT username FROM auth_user WHERE email = 'tom@example.com'") == [("member002",)]
