def test_iris_tests_get_the_browser_options_under_their_own_arguments(project):
    project.setenv("IRIS_SECRET_KEY", "k3y-of-the-desk")
    (project.path / "iris.toml").write_text(f"""[browser]
        locale = "pt-PT"
        user_agent = "From the file"
        extra_http_headers = {{ X-Gate = "{{{{key}}}}" }}
        [secrets.key]
        origins = ["{project.site.origin}"]""")
    seen = []
    project.site.routes["/"] = lambda request: (
        seen.append([request.headers[name] for name in ("Accept-Language", "User-Agent", "X-Gate")]) or ""
    )
    project.pytester.makepyfile("""
        import pytest

        @pytest.mark.browser_context_args(user_agent="From the test")
        def test_with_iris(iris_browser):
            iris_browser.navigate("/")

        def test_without(page):
            page.goto("/")
    """)
    project.run().assert_outcomes(passed=2)
    assert seen[0] == ["pt-PT", "From the test", "k3y-of-the-desk"]
    assert seen[1][1] != "From the file" and seen[1][2] is None
