import json
import os
import subprocess
import sys
import tempfile

import pytest

from iris.cli import main
from iris.demo import tour
from iris.demo.shop import open_shop
from iris.errors import IrisError


def test_the_demo_shows_its_scenes_whatever_the_users_settings_and_leaves_nothing(tmp_path):
    (tmp_path / "iris.toml").write_text("min_confidence = 1.0\n[policy]\nread_only = true")
    theirs = {
        "EMPIRICA_SESSION_DB": str(tmp_path / "sessions.db"),
        "IRIS_DB_PATH": str(tmp_path / "traces.db"),
        "IRIS_MIN_CONFIDENCE": "1",
        "PYTHONIOENCODING": "ascii",
    }
    command = [sys.executable, "-m", "iris", "demo"]
    # Not under tmp_path: Chromium makes a socket there, whose path must be short.
    with tempfile.TemporaryDirectory() as temporary:
        environment = {**os.environ, **theirs, "TMPDIR": temporary}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert os.listdir(temporary) == []

    assert (done.returncode, done.stderr) == (0, "")
    titles = [line.partition(":")[0] for line in done.stdout.splitlines() if line[:1].isdigit()]
    assert titles == [
        "1. A map",
        "2. A denied click",
        "3. An assessment",
        "4. A replay",
        "5. A redesign that heals",
        "6. A write that was not done",
        "7. A refusal",
    ]
    assert 'button "Place order" is now "Place order now"' in done.stdout
    assert "\x1b" not in done.stdout
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["iris.toml"]


def test_json_tells_what_happened_and_the_report_can_be_kept(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("IRIS_TENANT", "theirs")
    assert main(["demo", "--json", "--report", "demo.html"]) == 0

    scenes = {scene["name"]: scene for scene in json.loads(capsys.readouterr().out)["scenes"]}
    assert (scenes["denial"]["rule"], scenes["denial"]["writes"]) == (2, 0)
    assert (scenes["assessment"]["preflight"], scenes["assessment"]["check"]) == ("investigate", "proceed")
    assert scenes["replay"]["order"]["bags"] == "6"
    assert [heal["step"] for heal in scenes["heal"]["heals"]] == [1, 4]
    assert (scenes["not_done"]["reason"], scenes["not_done"]["status"]) == ("verification_failed", 200)
    assert (scenes["refusal"]["reason"], len(scenes["refusal"]["candidates"])) == ("ambiguous", 2)
    assert "is ambiguous" in (tmp_path / "demo.html").read_text(encoding="utf-8")
    assert os.environ["IRIS_TENANT"] == "theirs"


def test_a_scene_that_does_not_really_happen_fails_the_demo(web):
    with open_shop() as shop:
        web.navigate(shop.url)
        with pytest.raises(IrisError, match="a click passed a closed gate"):
            tour._denial(web, shop)
        shop.orders.append({"number": "7", "customer": "Harbour Cafe", "coffee": "Decaf", "bags": "1"})
        with pytest.raises(IrisError, match="an ambiguous step was not refused") as failure:
            tour._refusal(web, shop)
    assert failure.value.reason == "demo_failed"


def test_a_missing_browser_is_a_clear_error(capsys, monkeypatch):
    monkeypatch.setenv("IRIS_CHROMIUM", "no-such-chromium")
    assert main(["demo", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["reason"] == "browser_missing"
