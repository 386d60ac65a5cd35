"""Log in, add a user, make them staff and give them a permission."""

import contextlib
import sys

from benchmarks.upgrade_jobs.processes import App, environment
from tests.support.django_site import PASSWORD, USERNAME, django_admin

VERSIONS = ("3.2", "4.2", "5.2", "6")
NEWER_PYTHON = "3.12"
RECORDED = {"name": "maria", "password": "first-Secret-81", "email": "maria@example.com", "may": "view group"}
REPLAYED = {"name": "ines", "password": "other-Secret-27", "email": "ines@example.org", "may": "change user"}
TARGETS = (
    "#id_username",
    "#id_password",
    "#login-form [type=submit]",
    ".model-user th a",
    ".object-tools .addlink",
    "#id_username",
    "#id_password1",
    "#id_password2",
    "[name=_continue]",
    "#id_email",
    "#id_is_staff",
    "#id_user_permissions_from",
    "#id_user_permissions_add_link, #id_user_permissions_add",
    "[name=_save]",
)
_RESULT = """select email, is_staff, codename from auth_user u join auth_user_user_permissions x on x.user_id = u.id
    join auth_permission p on p.id = x.permission_id where username = ?"""


@contextlib.contextmanager
def running(version, envs, folder):
    python = NEWER_PYTHON if version == "6" and sys.version_info < (3, 12) else sys.executable
    tools = environment(envs, f"django-{version}", f"django=={version}.*", python)
    with django_admin(folder, tools / "python") as site:
        yield App(f"{site.origin}/admin/", site.origin, site)


def job(page, data):
    page.get_by_label("Username").fill(USERNAME)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="Add user").click()
    page.get_by_label("Username").fill(data["name"])
    page.get_by_label("Password:", exact=True).fill(data["password"])
    page.get_by_label("Password confirmation").fill(data["password"])
    page.get_by_role("button", name="Save and continue editing").click()
    page.get_by_label("Email address").fill(data["email"])
    page.get_by_label("Staff status").check()
    available = page.locator("#id_user_permissions_from")
    available.select_option(available.locator("option", has_text=f"Can {data['may']}").get_attribute("value"))
    page.locator(".field-user_permissions").get_by_role("link", name="Choose", exact=True).click()
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was changed successfully").wait_for()


def params(lesson):
    (permission,) = (name for name, parameter in lesson.parameters.items() if "Can " in (parameter.default or ""))
    return {
        "username": USERNAME,
        "password": PASSWORD,
        "username_2": REPLAYED["name"],
        "password_2": REPLAYED["password"],
        "email_address": REPLAYED["email"],
        permission: f"Can {REPLAYED['may']}",
    }


def achieved(app, _page, data):
    return app.state.query(_RESULT, data["name"]) == [(data["email"], 1, data["may"].replace(" ", "_"))]
