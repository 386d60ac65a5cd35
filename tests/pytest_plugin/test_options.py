"""The browser that is launched, pytest-playwright's options, and runs that need no browser."""

import zipfile

import pytest


def test_a_plain_page_gets_iris_chromium_unless_the_user_names_another(project):
    project.pytester.makeconftest("""
        import pytest

        @pytest.fixture(scope="session", params=[{}, {"executable_path": "tools/their-own"}])
        def browser_type_launch_args(request):
            return {"args": ["--their-flag"], **request.param}
    """)
    project.pytester.makepyfile("def test_page(page): page.goto('/list')")
    project.run().assert_outcomes(passed=2)
    launches = project.launches.read_text().splitlines()
    assert [launch.split()[0] for launch in launches] == ["chromium", "their-own"]
    assert all("--their-flag" in launch and "--headless" in launch for launch in launches)


def test_heal_off_fails_on_any_drift_and_headed_and_tracing_still_work(project):
    project.lesson("export")
    project.lesson("add_user")
    project.pytester.makeini("[pytest]\niris_lessons = lessons\niris_heal = update")
    project.pytester.makepyfile("""
        from iris import Target

        def test_lesson(replay_lesson):
            replay_lesson("export")

        def test_action(iris_browser):
            iris_browser.navigate("/changed")
            iris_browser.click(Target("button", "Export"))

        def test_unchanged(replay_lesson):
            replay_lesson("add_user", username="ann")
    """)
    project.setenv("IRIS_TIMEOUT_MS", "3000")
    project.run("--iris-heal=off", "--headed", "--tracing=on").assert_outcomes(passed=1, failed=2)
    for name in ("test_lesson", "test_action"):
        assert 'button "Export…"' in project.problem(name) and "Allow healing" in project.problem(name)
    assert "--iris-heal=update" in project.problem("test_lesson")
    assert "--headless" not in project.launches.read_text()
    traces = list(project.path.glob("test-results/*/trace.zip"))
    assert len(traces) == 3 and all(map(zipfile.is_zipfile, traces))


def test_an_unrelated_test_loads_nothing_of_iris_and_leaves_nothing(project):
    project.lesson("export")
    project.pytester.makepyfile("""
        import sys

        def test_plain(request):
            assert not {"iris", "pydantic", "playwright"} & sys.modules.keys()
            assert not any("iris" in name for name in request.fixturenames)
    """)
    project.run("--iris-lessons=lessons", plugins=["empirica_iris"]).assert_outcomes(passed=1)
    assert not (project.path / ".empirica").exists() and "= Iris =" not in project.output


def test_another_module_named_iris_breaks_only_the_tests_that_need_iris(project):
    project.pytester.makepyfile(
        iris="FLOWERS = 150",
        test_both="""
        import iris

        def test_theirs():
            assert iris.FLOWERS == 150

        def test_ours(replay_lesson):
            pass
    """,
    )
    project.run().assert_outcomes(passed=1, errors=1)
    assert f"`import iris` gives {project.path / 'iris.py'}" in project.problem("test_ours")


def test_without_pytest_playwright_the_error_names_the_extra(project):
    project.pytester.makepyfile("def test_it(replay_lesson): pass")
    project.run(plugins=["empirica_iris"]).assert_outcomes(errors=1)
    assert "empirica-iris[pytest]" in project.problem("test_it")


def test_collection_reaches_past_testpaths_and_refuses_bad_tables_by_cause(project):
    project.pytester.makeini("[pytest]\ntestpaths = tests\niris_collect = true\niris_lessons = lessons")
    project.pytester.mkdir("tests")
    tables = {
        "empty": ({".csv": "username\n"}, "no rows"),
        "twice": ({".csv": "username\na", ".jsonl": '{"username": "a"}'}, "Keep one of them"),
        "unrelated": ({".csv": "colour\nred"}, "which takes username, password"),
        "misspelt": ({".tsv": "usrname\tpassword\na\tb"}, 'Did you mean "username"?'),
    }
    for name, (files, _) in tables.items():
        for suffix, text in files.items():
            project.lesson(f"bad_{name}", "log_in").with_suffix(suffix).write_text(text)
    rows = '{"password": "hush-hush", "username": "ann"}\n{"password": "hush-hush", "case": "no name"}\n'
    project.lesson("log_in", tags=["smoke"]).with_suffix(".jsonl").write_text(rows)

    project.run("-k", "bad_").assert_outcomes(failed=4, deselected=2)
    assert all(cause in project.problem(f"bad_{name}") for name, (_, cause) in tables.items())

    listed = project.run("--collect-only", "-q", "-k", "smoke").outlines
    assert listed[:2] == [f"lessons/log_in.json::log_in[chromium-{case}]" for case in ("1-ann", "2-no-name")]


def test_collecting_from_a_missing_folder_is_bad_usage(project):
    assert project.run("--iris-collect", "--iris-lessons=nowhere").ret == pytest.ExitCode.USAGE_ERROR
    assert "nowhere is not a folder" in project.output and "Traceback" not in project.output
