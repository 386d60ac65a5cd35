"""The async API: `iris.sync_api` with `await`. Calls on one browser run one at a time, in the order made."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from iris.batch.plan import BatchPlan, LessonMatch, compile_match
from iris.batch.results import RunResult, StepResult, Verification
from iris.batch.target import (
    AnyTarget,
    Fields,
    PointOrTarget,
    answering,
    drag_step,
    extract_step,
    parse_steps,
    step_for,
    wait_step,
)
from iris.browser import opening
from iris.browser.drivers import AsyncDriver
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep, Condition
from iris.lessons.storage import LessonStore
from iris.mapper.page_map import Bounds, MappedElement, PageMap
from iris.matching.choice import Candidate
from iris.page.activity import NetworkEntry
from iris.page.console import ConsoleEntry
from iris.policy.enforcement import Approver
from iris.runtime import scripts
from iris.runtime.calibration import measured, recalled
from iris.runtime.options import Heal, OnStep, Options, caller_settings, checked_lesson, replay_options
from iris.runtime.session import LessonSource, Params, Session, TabInfo
from iris.sentinel.gate import Assessment

if TYPE_CHECKING:
    from iris.browser.opening import AsyncPage as Page
    from iris.recorder import Recording

T = TypeVar("T")


class Gate:
    """`browser.sentinel`: the assessments that open and close the gate."""

    def __init__(self, browser: Browser) -> None:
        self._browser, self._sentinel, self._mask = browser, browser._session.sentinel, browser._session.masker.text

    async def preflight(self, intent: str, *, know: float, uncertainty: float) -> Assessment:
        made = await asyncio.to_thread(self._sentinel.preflight, self._mask(intent), know=know, uncertainty=uncertainty)
        session = self._browser._session
        return recalled(made, session.traces, intent, session.workspace.url, session.settings.base_url)

    async def check(self, *, know: float, uncertainty: float) -> Assessment:
        """Assess again after looking. The ledger keeps the page's context with it."""
        context = await self._browser._do(self._browser._session.context())
        return await asyncio.to_thread(
            lambda: self._sentinel.check(know=know, uncertainty=uncertainty, context=context)
        )

    async def postflight(self, *, know: float, uncertainty: float) -> Assessment:
        made = await asyncio.to_thread(self._sentinel.postflight, know=know, uncertainty=uncertainty)
        return measured(made, self._browser._session.traces)


class Browser:
    """A page that Iris drives. Get one from `launch`, `attach` or `connect`."""

    def __init__(self, session: Session) -> None:
        self._session, self._turn = session, asyncio.Lock()
        self.sentinel = Gate(self)

    async def __aenter__(self) -> Browser:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._session.close()

    async def _do(self, work: Coroutine[Any, Any, T]) -> T:
        __tracebackhide__ = True
        with contextlib.closing(work):
            async with self._turn:
                self._session.check_open()
                return await work

    async def _one(self, steps: list[BrowserLessonStep]) -> StepResult:
        __tracebackhide__ = True
        result: RunResult = await self._do(self._session.act(steps))
        return result.steps[0]

    @property
    def page(self) -> Page:
        """The current tab's Playwright page. It is outside the gate."""
        return self._session.workspace.page.page  # type: ignore[no-any-return]

    @property
    def lessons(self) -> LessonStore:
        return self._session.lessons

    @contextlib.asynccontextmanager
    async def transaction(self, intent: str, *, know: float, uncertainty: float) -> AsyncIterator[Assessment]:
        """PREFLIGHT on entry and POSTFLIGHT on exit, however the block ends."""
        assessment = await self.sentinel.preflight(intent, know=know, uncertainty=uncertainty)
        try:
            yield assessment
        finally:
            await self.sentinel.postflight(know=know, uncertainty=uncertainty)

    @contextlib.asynccontextmanager
    async def record(self, name: str, *, capture: str | os.PathLike[str] | None = None) -> AsyncIterator[Recording]:
        """Record what is done in the block, by Iris, Playwright or a person, and save it as a lesson on exit.

        `capture` names a file for the evidence, from which `iris lessons infer` makes the lesson again.
        """
        recording = await self._do(self._session.start_recording(name, capture))
        try:
            yield recording
        except BaseException:
            await recording.abandon()
            raise
        self.lessons.save(await recording.stop())

    def compile(self, match: LessonMatch) -> BatchPlan:
        """Freeze a match that passed the thresholds."""
        return compile_match(match)

    async def navigate(self, url: str) -> StepResult:
        """Open a URL, absolute or relative to `base_url`."""
        return await self._one([step_for(Action.NAVIGATE, None, url)])

    async def back(self) -> StepResult:
        return await self._one([step_for(Action.BACK)])

    async def forward(self) -> StepResult:
        return await self._one([step_for(Action.FORWARD)])

    async def reload(self) -> StepResult:
        return await self._one([step_for(Action.RELOAD)])

    async def click(self, target: PointOrTarget, *, dialog: str | None = None) -> StepResult:
        """`dialog` answers one that the click opens: "accept", "dismiss" or "accept:TEXT"."""
        return await self._one(answering(step_for(Action.CLICK, target), dialog))

    async def double_click(self, target: PointOrTarget) -> StepResult:
        return await self._one([step_for(Action.DOUBLE_CLICK, target)])

    async def right_click(self, target: PointOrTarget) -> StepResult:
        return await self._one([step_for(Action.RIGHT_CLICK, target)])

    async def hover(self, target: PointOrTarget) -> StepResult:
        return await self._one([step_for(Action.HOVER, target)])

    async def drag(self, source: PointOrTarget, to: PointOrTarget) -> StepResult:
        """Drag onto an element, or by an offset given as `(dx, dy)`."""
        return await self._one([drag_step(source, to)])

    async def type(self, target: AnyTarget, text: str) -> StepResult:
        """Replace a field's content."""
        return await self._one([step_for(Action.TYPE, target, text)])

    async def form_input(self, target: AnyTarget, value: str | bool | float) -> StepResult:
        """Choose an option by its label, tick a box, or set a date or a number."""
        return await self._one([step_for(Action.FORM_INPUT, target, value)])

    async def key(self, key: str, target: AnyTarget | None = None, *, dialog: str | None = None) -> StepResult:
        """Press a key such as "Enter" or "Control+a", on the target or else on the focus."""
        return await self._one(answering(step_for(Action.KEY, target, key), dialog))

    async def scroll(self, pixels: float | None = None, target: AnyTarget | None = None) -> StepResult:
        """Scroll down, inside the target or else the page. With no pixels, bring the target into view."""
        return await self._one([step_for(Action.SCROLL, target, pixels)])

    async def upload(self, target: AnyTarget, *files: str | os.PathLike[str]) -> StepResult:
        return await self._one([step_for(Action.UPLOAD, target, "\n".join(os.fspath(file) for file in files))])

    async def download(self, target: AnyTarget, path: str | os.PathLike[str] | None = None) -> StepResult:
        """Click the target and save what arrives. The receipt's `output` is the file's path."""
        return await self._one([step_for(Action.DOWNLOAD, target, path)])

    async def pdf(self, path: str | os.PathLike[str] | None = None) -> StepResult:
        """Print the page to a PDF. The receipt's `output` is the file's path."""
        return await self._one([step_for(Action.PDF, None, path)])

    async def hand_over(self, task: str, until: AnyTarget | None = None) -> StepResult:
        """Have a person, asked through `approve`, do the task. `until` is what shows once it is done."""
        return await self._one([step_for(Action.HAND_OVER, until, task)])

    async def resize(self, width: int, height: int) -> StepResult:
        return await self._one([step_for(Action.RESIZE, None, f"{width}x{height}")])

    async def tab(self, which: str | int) -> StepResult:
        """ "new", "new:URL", "close", "latest", a position from 1, or part of a title or URL."""
        return await self._one([step_for(Action.TAB, None, which)])

    async def wait(self, until: AnyTarget | float) -> StepResult:
        """Wait for an element, or for a number of seconds."""
        return await self._one([wait_step(until)])

    async def extract(
        self,
        target: AnyTarget | None = None,
        what: str = "text",
        *,
        output: str = "value",
        fields: Fields | None = None,
        next: AnyTarget | None = None,
    ) -> Any:
        """Read "text", "value", "table", "url", "title" or "@attribute". `output` names it in a recording.

        With `fields`, each match of the target gives a dict. `next` is the control that leads to the next page.
        """
        return (await self._one([extract_step(target, what, output, fields, next)])).output

    async def expect(
        self, target: AnyTarget | None = None, text: str | None = None, *, condition: Condition | None = None
    ) -> StepResult:
        """An ASSERT step: wait until the target, or the page, has the text or meets the condition."""
        return await self._one([step_for(Action.ASSERT, target, text, condition=condition)])

    async def act(self, steps: Sequence[BrowserLessonStep | Mapping[str, Any]], params: Params = None) -> RunResult:
        """Do lesson steps in the order given."""
        return await self._do(self._session.act(parse_steps(steps), params))

    async def map(self, region: Bounds | MappedElement | str | None = None) -> PageMap:
        """The whole page, or the part of it inside a box or an element."""
        return await self._do(self._session.map(region))

    async def stale(self, page_map: PageMap) -> bool:
        """Whether the page has changed since the map, judged by its fingerprint."""
        return await self._do(self._session.stale(page_map))

    async def find(self, query: str) -> list[MappedElement]:
        """The elements on those lines of the page that hold every word of the query."""
        return (await self._do(self._session.map())).find(query)

    async def screenshot(
        self, path: str | os.PathLike[str] | None = None, *, marks: bool = False, full_page: bool = False
    ) -> bytes:
        """A PNG with secrets covered; with `marks`, each control is outlined and labelled with its ref."""
        return await self._do(self._session.screenshot(path, marks=marks, full_page=full_page))

    async def evaluate(self, script: str) -> Any:
        """Run JavaScript in the page. It passes the gate unless V8 proves that it has no side effect."""
        return await self._do(scripts.evaluate(self._session.enforcer, script))

    async def console(self) -> list[ConsoleEntry]:
        return await self._do(self._session.console())

    async def network(self) -> list[NetworkEntry]:
        return await self._do(self._session.network())

    async def tabs(self) -> list[TabInfo]:
        return await self._do(self._session.tabs())

    async def save_state(self, path: str | os.PathLike[str]) -> Path:
        """Save cookies and storage, for `launch(storage_state=path)`."""
        return await self._do(self._session.save_state(path))

    async def match(
        self, lesson: LessonSource, page_map: PageMap | None = None, *, params: Params = None
    ) -> LessonMatch:
        """How well a lesson fits a map, by default one of the page as it is now."""
        return await self._do(self._session.match(lesson, params, page_map))

    async def execute(self, plan: BatchPlan, params: Params = None, *, on_step: OnStep | None = None) -> RunResult:
        """Run a plan on the current page. `params` supplies what the plan lacks, such as secrets."""
        return await self._do(self._session.execute(plan, params, Options(on_step=on_step)))

    async def verify(self, result: RunResult) -> Verification:
        """Whether a recent run achieved what its lesson expects, counting effects that came late."""
        return await self._do(self._session.verify(result))

    async def replay(
        self,
        lesson: LessonSource,
        params: Params = None,
        *,
        base_url: str | None = None,
        heal: Heal = "report",
        dry_run: bool = False,
        allow_writes: Sequence[str] = (),
        on_step: OnStep | None = None,
        capture: str | os.PathLike[str] | None = None,
        setup: LessonSource | None = None,
    ) -> RunResult:
        """Open the lesson's start page, then match, compile, execute and verify. A failure raises ReplayError."""
        return await self._do(
            self._session.replay(
                lesson,
                params,
                replay_options(base_url, heal, dry_run, allow_writes, on_step, capture, setup),
                update=heal == "update",
            )
        )

    async def resume(
        self, result: RunResult, choice: Candidate | MappedElement | str | None = None, *, landed: bool | None = None
    ) -> RunResult:
        """Go on from a failed step, on the element chosen if any. After an unknown outcome, say if it `landed`."""
        return await self._do(self._session.resume(result, choice, landed))


class Opening:
    """Await it for a Browser to close yourself, or enter it with `async with`."""

    def __init__(self, start: Callable[[], Coroutine[Any, Any, Session]]) -> None:
        self._start = start

    async def __aenter__(self) -> Browser:
        session = await self._start()
        await session.open()
        self._browser = Browser(session)
        return self._browser

    async def __aexit__(self, *_: object) -> None:
        await self._browser.close()

    def __await__(self) -> Generator[Any, None, Browser]:
        return self.__aenter__().__await__()


def launch(
    *,
    headless: bool | None = None,
    viewport: tuple[int, int] | Mapping[str, int] | None = None,
    storage_state: opening.StorageState | None = None,
    profile: str | os.PathLike[str] | None = None,
    timeout_ms: int | None = None,
    approve: Approver | None = None,
    **settings: Any,
) -> Opening:
    """Start Chromium. `approve` asks a person; other keywords are settings and browser options, as in `iris.toml`."""
    chosen = caller_settings(True, headless=headless, viewport=viewport, timeout_ms=timeout_ms, **settings)

    async def start() -> Session:
        port = await opening.launch(AsyncDriver(), chosen, storage_state=storage_state, profile=profile)
        return Session(port, chosen, approve=approve)

    return Opening(start)


def attach(page: Page, *, timeout_ms: int | None = None, approve: Approver | None = None, **settings: Any) -> Opening:
    """Borrow a Playwright page. Closing leaves it open, with no listener or mark of Iris's."""
    chosen = caller_settings(timeout_ms=timeout_ms, **settings)

    async def start() -> Session:
        return Session(opening.attach(AsyncDriver(), page), chosen, approve=approve)

    return Opening(start)


def connect(
    cdp_url: str, *, timeout_ms: int | None = None, approve: Approver | None = None, **settings: Any
) -> Opening:
    """Drive the newest tab of a Chrome that runs with a debugging port. Closing only disconnects."""
    chosen = caller_settings(timeout_ms=timeout_ms, **settings)

    async def start() -> Session:
        return Session(await opening.connect(AsyncDriver(), cdp_url), chosen, approve=approve)

    return Opening(start)


async def replay(
    lesson: LessonSource,
    params: Params = None,
    *,
    base_url: str | None = None,
    heal: Heal = "report",
    dry_run: bool = False,
    allow_writes: Sequence[str] = (),
    on_step: OnStep | None = None,
    capture: str | os.PathLike[str] | None = None,
    setup: LessonSource | None = None,
    **launch_options: Any,
) -> RunResult:
    """Launch, replay and close, under a go-ahead of its own: calling this is a person's decision."""
    name = checked_lesson(lesson, params, launch_options, setup).name
    async with launch(**launch_options) as browser:
        go_ahead = browser._session.sentinel.go_ahead(f"Replay {name}")
        # Empirica takes seconds to answer, which the event loop must not wait for.
        opened = await asyncio.to_thread(go_ahead.__enter__)
        ok = False
        try:
            result = await browser.replay(
                lesson,
                params,
                base_url=base_url,
                heal=heal,
                dry_run=dry_run,
                allow_writes=allow_writes,
                on_step=on_step,
                capture=capture,
                setup=setup,
            )
            ok = result.ok
            return result
        finally:
            opened.record(ok)
            await asyncio.to_thread(go_ahead.__exit__, None, None, None)
