"""Steps that read or write files. The policy has already settled which paths they may use."""

from __future__ import annotations

import itertools
import os
import re
from pathlib import Path

from iris.actions.binding import on_target
from iris.actions.context import Bound, StepContext
from iris.actions.drop_zones import choose_or_drop
from iris.actions.guarding import next_task
from iris.actions.pointer import click_on
from iris.errors import OutcomeUnknown, Refusal
from iris.lessons.steps import Save, Upload
from iris.page import pictures
from iris.page.survey import BARE
from iris.text import quoted


async def upload(step: StepContext, command: Upload) -> None:
    files = command.paths

    async def attempt(bound: Bound) -> None:
        tab, element = bound.tab, bound.element
        if element.tag == "input" and element.attributes.get("type", "").lower() == "file":
            several = (await bound.call("readyForFiles"))["multiple"]
            document = bound.frame.document
            node = await tab.evaluate(document, f'irisWorld.node("{element.ref_id}")', objectGroup="iris")
            channel, field = document.channel, {"objectId": node["objectId"]}
        else:
            tab.chooser = None
            session = bound.frame.document.channel
            await tab.send("Page.setInterceptFileChooserDialog", {"enabled": True}, session)
            try:
                if await choose_or_drop(step, bound, files):
                    return
            finally:
                await session.post("Page.setInterceptFileChooserDialog", {"enabled": False})
            if tab.chooser is None or "backendNodeId" not in tab.chooser:
                raise Refusal("no_effect", "it was clicked, but no file chooser opened, and it takes no dropped files")
            several = tab.chooser["mode"] == "selectMultiple"
            channel, field = tab.chooser["channel"], {"backendNodeId": tab.chooser["backendNodeId"]}
        if len(files) > 1 and not several:
            raise Refusal("bad_value", f"it takes one file, not {len(files)}")
        await (await step.authorize(bound)).set_files(field, files, channel)
        await next_task(tab)

    await on_target(step, attempt)


def unused(folder: Path, suggested: str) -> Path:
    """The page chooses the name, but not the folder, and overwrites nothing."""
    name = Path(re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", suggested).lstrip(". ") or "download")
    names = itertools.chain([name.name], (f"{name.stem} ({n}){name.suffix}" for n in itertools.count(2)))
    return next(folder / each for each in names if not os.path.lexists(folder / each))


async def download(step: StepContext, command: Save) -> str | None:
    workspace = step.workspace
    tab = await workspace.tab()
    before = {page: len(page.downloads) for page in workspace.port.pages}
    ended, failed = tab.finished_downloads + tab.failed_downloads, tab.failed_downloads
    await on_target(step, lambda bound: click_on(step, bound))

    def started() -> list[tuple[int, int]]:
        pages = enumerate(workspace.port.pages)
        return [(at, before.get(page, 0)) for at, page in pages if len(page.downloads) > before.get(page, 0)]

    limit_ms = workspace.settings.load_timeout_ms
    await workspace.wait_until(lambda: started() or step.aftermath.blocked, step.deadline.timeout_ms)
    await workspace.wait_until(lambda: started() or not tab.loading.leaving, limit_ms)
    if not started():
        if step.aftermath.blocked:
            return None
        raise Refusal("no_download", "it was clicked, but no download began")
    at, index = started()[0]
    page = workspace.port.pages[at]
    if step.aftermath.downloads:  # This tab reports its progress.
        if not await workspace.wait_until(lambda: tab.finished_downloads + tab.failed_downloads > ended, limit_ms):
            raise OutcomeUnknown("request_timeout", f"the download did not end within {limit_ms / 1000:g} s")
        if tab.failed_downloads > failed:
            raise Refusal("no_download", "the download broke off")
    path = Path(command.path) if command.path else unused(workspace.settings.download_folder, page.downloads[index])
    await page.save_download(index, path)
    step.aftermath.downloads[:] = [str(path)]
    return str(path)


async def screenshot(step: StepContext, command: Save) -> str:
    workspace = step.workspace
    png = await pictures.take(await workspace.survey(BARE), step.run.masker.secrets)
    path = Path(command.path) if command.path else unused(workspace.settings.download_folder, "screenshot.png")
    save(path, png)
    return str(path)


def save(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_bytes(data)
    except OSError as error:
        raise Refusal("file_error", f"{quoted(str(path), 200)} cannot be written: {error.strerror}") from None
