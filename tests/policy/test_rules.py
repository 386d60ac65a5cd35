"""Reading the policy, and what its origins and globs mean."""

from pathlib import Path

import pytest

import iris
from iris.settings import Policy, Settings, load_settings
from iris.urls import origin_in, same_site, url_matches
from tests.support.docs import ROOT, blocks

BAD = {
    "[polcy]\nread_only = true": "Did you mean `policy`?",
    "[Policy]\nread_only = true": "Did you mean `policy`?",
    '[policy]\nconfirm_write = ["*"]': "Did you mean `policy.confirm_writes`?",
    "[policy]\nread-only = true": "Did you mean `policy.read_only`?",
    "read_only = true": "Did you mean `policy.read_only`?",
    "[eval]\nread_only = true": "goes under [policy]",
    "[secrets.pw]\nread_only = true": "Did you mean `policy.read_only`?",
    '[secrets.pw]\norigin = ["https://a.example"]': "Did you mean `secrets.NAME.origins`?",
    '[secrets.pw]\norigins = ["a.example"]': "is not an origin",
    '[policy]\nallow_origins = "https://a.example"': "must be a list",
    '[policy]\nallow_origins = ["https://a.example/shop"]': "is not an origin",
    '[policy]\nallow_origins = ["https://a.*"]': "is not an origin",
    '[policy]\nallow_origins = ["https://a.example:port"]': "is not an origin",
    '[policy]\nconfirm_writes = ["delete"]': "is not a URL glob",
    '[policy]\nconfirm_writes = [".*/delete/.*"]': "is not a URL glob",
    '[policy]\nconfirm_writes = ["POST */delete/*"]': "is not a URL glob",
    '[policy]\nconfirm_writes = ["*/{delete,drop}/*"]': "is not a URL glob",
    '[policy]\nallow_writes = ["*/login/"]': "add `read_only = true`",
    '[policy]\nread_only = "maybe"': "valid boolean",
    "[policy]\nread_only = true\n[policy]": "cannot be read",
    "[policy\nread_only = true": "cannot be read",
}


@pytest.mark.parametrize("text", BAD)
def test_bad_policy_stops_the_launch(text):
    Path("iris.toml").write_text(text)
    with pytest.raises(iris.UsageError) as caught:
        iris.launch()
    assert BAD[text] in str(caught.value) and "iris.toml" in str(caught.value)


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("moved.toml")])
def test_policy_that_is_no_longer_a_file_is_not_taken_for_none(make, monkeypatch):
    make(Path("iris.toml"))
    Path("below").mkdir()
    monkeypatch.chdir("below")
    with pytest.raises(iris.UsageError, match="Fix it or remove it"):
        load_settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_policy_is_read_as_editors_save_it_and_from_folders_below(encoding, monkeypatch):
    Path("iris.toml").write_bytes("[policy]\r\nread_only = true\r\n".encode(encoding))
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert load_settings().policy.read_only


def test_no_argument_or_variable_sets_the_policy(policy, monkeypatch):
    monkeypatch.setenv("IRIS_ALLOWED_ORIGINS", "a variable of the server's")
    assert load_settings().policy == Policy()
    monkeypatch.setenv("IRIS_READ_ONLY", "false")
    with pytest.raises(iris.UsageError, match="IRIS_READ_ONLY has no effect"):
        load_settings()
    policy(read_only=True)
    assert load_settings().policy.read_only
    with pytest.raises(iris.UsageError, match="the operator's"):
        iris.launch(policy={})


def test_arguments_come_before_variables_and_those_before_the_file(monkeypatch):
    Path("iris.toml").write_text('timeout_ms = 1\ncheckpoint_every = 1\ntenant = "file"')
    monkeypatch.setenv("IRIS_TIMEOUT_MS", "2")
    monkeypatch.setenv("IRIS_CHECKPOINT_EVERY", "2")
    settings = load_settings(timeout_ms=3)
    assert (settings.timeout_ms, settings.checkpoint_every, settings.tenant) == (3, 2, "file")


def test_origin_is_scheme_host_and_port():
    origins = ["https://shop.example", "https://*.pay.example", "http://bücher.example:8000/"]
    inside = ["https://SHOP.example:443/a", "https://a.b.pay.example", "http://xn--bcher-kva.example:8000"]
    outside = [
        "http://shop.example",
        "https://shop.example:8443",
        "https://www.shop.example",
        "https://shop.example.other.example",
        "https://shop.example@other.example",
        "https://other.example\\@shop.example",
        "https://other.example/.pay.example",
        "https://notpay.example",
        "https://pay.example",
    ]
    assert [url for url in inside + outside if origin_in(url, origins)] == inside


@pytest.mark.parametrize(
    ("glob", "path", "held", "passed"),
    [
        ("*/delete/*", "/users/7/delete/", True, True),
        ("*/delete/*", "/users/7/delete", True, True),
        ("*/delete/*", "/users//%64elete/?sure=1", True, True),
        ("*/delete/*", "/users/DELETE;v=1/7", True, False),
        ("*/delete/*", "/users/deleted/", False, False),
        ("*/login/", "/login/?next=/admin/", True, True),
        ("*/login/", "/save?next=/login/", True, False),
        ("/login/*", "/login/..%2Fsave", True, False),
        ("/admin/*", "/shop/admin/", False, False),
        ("*/api?action=login", "/api?action=login", True, True),
        ("*/api?action=login", "/api?action=drop", False, False),
        ("*/api?action=login", "/save?x=/api?action=login", True, False),
        ("*/items[0]", "/items[0]", True, True),
        ("*shop.example/save", "/save", True, True),
        ("https://shop.example", "/save", True, True),
        ("https://shop.example:443/save", "/save", True, True),
        ("https://*.other.example/*", "/.other.example/save", False, False),
    ],
)
def test_globs_hold_generously_and_pass_strictly(glob, path, held, passed):
    url = f"https://shop.example{path}"
    assert [url_matches(url, [glob], generously=way) for way in (True, False)] == [held, passed]


@pytest.mark.parametrize(("name", "model"), [("docs/policy.md", Policy), ("playwright.config.md", Settings)])
def test_every_key_is_documented_and_the_example_loads(name, model):
    text = (ROOT / name).read_text(encoding="utf-8")
    assert [key for key in model.model_fields if f"`{key}`" not in text] == []
    example = blocks(name, "toml")[0]
    Path("iris.toml").write_text(example)
    assert load_settings() != Settings(project_dir=Path.cwd())


def test_documented_approval_runs(site, policy, capsys):
    policy(confirm_writes=["*/delete/*"])
    site.page("<form method=post action=/items/delete/7><button>Delete</button></form>", "/items")
    [example] = blocks("docs/policy.md", "python")
    exec(example.replace("https://shop.example", site.origin), {})
    assert capsys.readouterr().out.startswith(f'button "Delete" {site.origin}/items POST')
    assert site.writes == [("POST", "/items/delete/7", "")]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("shop.co.uk", "tracker.co.uk", False),
        ("shop.co.uk", "api.shop.co.uk", True),
        ("www.shop.example", "api.shop.example", True),
        ("shop.example", "ads.example", False),
        ("localhost:8000", "localhost:9000", True),
        ("10.0.0.1", "192.168.0.1", False),
    ],
)
def test_a_site_is_a_registered_domain(one, other, same):
    assert same_site(f"https://{one}/", f"https://{other}/") is same
