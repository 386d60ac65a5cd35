"""The Django admin job as a scripted client that knows only the task and what earlier replies told it.

Log in; add a group with two permissions; add a user; search for that user; delete them from the list.
"""

import json
import re
import sys
import time

from mcp import StdioServerParameters

from tests.support.django_site import PASSWORD, USERNAME

NEW_PASSWORD = "a-long-new-pw-7"
PERMISSIONS = ("Can view user", "Can view group")


def iris_server(project, site, **environment):
    """The admin's password is the operator's secret, which the client uses by name."""
    (project / "iris.toml").write_text(f'[secrets.admin_password]\norigins = ["{site.origin}"]\n')
    environment = {**environment, "HOME": str(project), "IRIS_SECRET_ADMIN_PASSWORD": PASSWORD}
    return StdioServerParameters(command=sys.executable, args=["-m", "iris.mcp.server"], cwd=project, env=environment)


class Transcript:
    """Calls tools, and keeps the text of each reply with the time it came."""

    def __init__(self, client):
        self.client, self.replies, self.times = client, [], []

    async def __call__(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        text = "\n".join(block.text for block in result.content if block.type == "text")
        assert not result.is_error, f"{tool}: {text}"
        self.replies.append(text)
        self.times.append(time.perf_counter())
        return text


def ref(page, role, name, line=""):
    """The first control of that role and name, on a line that holds the given text."""
    for text in page.splitlines():
        if line in text and (found := re.search(rf'\[(e\d+) {role} "{name}"', text, re.IGNORECASE)):
            return found[1]
    raise AssertionError(f"no {role} {name} in:\n{page}")


def click(*where):
    return {"action_type": "click", "element_ref": ref(*where)}


def enter(page, role, name, value):
    action = "type" if role in ("textbox", "searchbox") else "form_input"
    return {"action_type": action, "element_ref": ref(page, role, name), "action_value": value}


async def first_time(call, origin, group, user):
    """Gives the reply that names the lesson's parameters. The job is replies 1 to -3."""

    async def act(*steps):
        return await call("iris_act", steps=list(steps))

    await call("iris_assess", phase="preflight", know=0.8, uncertainty=0.2, intent="Add a group; add and delete a user")
    page = await act({"action_type": "navigate", "action_value": f"{origin}/admin/"})
    page = await act(
        enter(page, "textbox", "Username:", USERNAME),
        enter(page, "textbox", "Password:", "{{admin_password}}"),
        click(page, "button", "Log in"),
    )
    page = await act(click(page, "link", "Add", '"Groups"'))
    labels = [re.search(rf'option "([^"]*{wanted})"', page)[1] for wanted in PERMISSIONS]
    page = await act(
        enter(page, "textbox", "Name:", group),
        enter(page, "listbox", "Available permissions.*?", "\n".join(labels)),
        click(page, "button", "Choose selected permissions"),
        click(page, "button", "Save"),
    )
    assert "added successfully" in page, page
    page = await act(click(page, "link", "Add", '"Users"'))
    page = await act(
        enter(page, "textbox", "Username:", user),
        enter(page, "textbox", "Password:", NEW_PASSWORD),
        enter(page, "textbox", "Password confirmation:", NEW_PASSWORD),
        click(page, "button", "Save"),
    )
    assert "added successfully" in page, page
    page = await act(click(page, "link", "Users"))
    page = await act(enter(page, "textbox", "Search", user), click(page, "button", "Search"))
    page = await act(
        click(page, "checkbox", 'Select this object[^"]*', f'link "{user}"'),
        enter(page, "combobox", "Action:", re.search(r"Delete selected \w+", page)[0]),
        click(page, "button", "(?:Go|Run)"),
    )
    page = await act(click(page, "button", "Yes, I.m sure"))
    assert "Successfully deleted" in page, page
    saved = await call("iris_record", action="save", name="admin_job")
    await call("iris_assess", phase="postflight", know=0.9, uncertainty=0.1)
    return saved


async def again(call, saved, old_values, new_values):
    """One call. Which parameter is which is read from the defaults in the reply that saved the lesson."""
    names = {json.loads(default): name for name, default in re.findall(r'(\w+)=("[^"]*")', saved)}
    params = {name: old for old, name in names.items() if not old.endswith("…")}  # A long default is cut.
    params |= {names[old]: new for old, new in zip(old_values, new_values, strict=True)}
    params |= {name: NEW_PASSWORD for name in re.findall(r"(\w+): secret", saved) if name != "admin_password"}
    reply = await call("iris_execute", lesson="admin_job", params=params, know=0.9, uncertainty=0.1)
    assert "Successfully deleted" in reply, reply
    return reply


def check_database(site, group, user):
    granted = site.query(
        "SELECT p.name FROM auth_permission p JOIN auth_group_permissions gp ON gp.permission_id = p.id"
        " JOIN auth_group g ON g.id = gp.group_id WHERE g.name = ?",
        group,
    )
    assert sorted(name for (name,) in granted) == sorted(PERMISSIONS), granted
    logged = site.query("SELECT action_flag FROM django_admin_log WHERE object_repr = ? ORDER BY id", user)
    assert logged == [(1,), (3,)], f"{user} should have been added, then deleted: {logged}"
    assert not site.query("SELECT 1 FROM auth_user WHERE username = ?", user)
