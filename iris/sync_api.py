"""The sync API. `iris.async_api` mirrors it; both are thin faces of one Session."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Coroutine, Iterator, Mapping, Sequence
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
from iris.browser.drivers import SyncDriver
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
    from iris.browser.opening import SyncPage as Page
    from iris.recorder import Recording

T = TypeVar("T")


class Gate:
    """`browser.sentinel`: the assessments that open and close the gate."""

    def __init__(self, browser: Browser) -> None:
        self._browser, self._sentinel, self._mask = browser, browser._session.sentinel, browser._session.masker.text

    def preflight(self, intent: str, *, know: float, uncertainty: float) -> Assessment:
        made, session = (
            self._sentinel.preflight(self._mask(intent), know=know, uncertainty=uncertainty),
            self._browser._session,
        )
        return recalled(made, session.traces, intent, session.workspace.url, session.settings.base_url)

    def check(self, *, know: float, uncertainty: float) -> Assessment:
        """Assess again after looking. The ledger keeps the page's context with it."""
        context = self._browser._do(self._browser._session.context())
        return self._sentinel.check(know=know, uncertainty=uncertainty, context=context)

    def postflight(self, *, know: float, uncertainty: float) -> Assessment:
        return measured(self._sentinel.postflight(know=know, uncertainty=uncertainty), self._browser._session.traces)


class Browser:
    """A page that Iris drives. Get one from `launch`, `attach` or `connect`."""

    def __init__(self, session: Session, driver: SyncDriver) -> None:
        self._session, self._driver = session, driver
        self.sentinel = Gate(self)
        driver.run(session.open())

    def __enter__(self) -> Browser:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._driver.run(self._session.close())

    def _do(self, work: Coroutine[Any, Any, T]) -> T:
        __tracebackhide__ = True
        with contextlib.closing(work):
            self._session.check_open()
            return self._driver.run(work)

    def _one(self, steps: list[BrowserLessonStep]) -> StepResult:
        __tracebackhide__ = True
        result: RunResult = self._do(self._session.act(steps))
        return result.steps[0]

    @property
    def page(self) -> Page:
        """The current tab's Playwright page. It is outside the gate."""
        return self._session.workspace.page.page  # type: ignore[no-any-return]

    @property
    def lessons(self) -> LessonStore:
        return self._session.lessons

    @contextlib.contextmanager
    def transaction(self, intent: str, *, know: float, uncertainty: float) -> Iterator[Assessment]:
        """PREFLIGHT on entry and POSTFLIGHT on exit, however the block ends."""
        assessment = self.sentinel.preflight(intent, know=know, uncertainty=uncertainty)
        try:
            yield assessment
        finally:
            self.sentinel.postflight(know=know, uncertainty=uncertainty)

    @contextlib.contextmanager
    def record(self, name: str, *, capture: str | os.PathLike[str] | None = None) -> Iterator[Recording]:
        """Record what is done in the block, by Iris, Playwright or a person, and save it as a lesson on exit.

        `capture` names a file for the evidence, from which `iris lessons infer` makes the lesson again.
        """
        recording = self._do(self._session.start_recording(name, capture))
        try:
            yield recording
        except BaseException:
            self._driver.run(recording.abandon())
            raise
        self.lessons.save(self._driver.run(recording.stop()))

    def compile(self, match: LessonMatch) -> BatchPlan:
        """Freeze a match that passed the thresholds."""
        return compile_match(match)

    def navigate(self, url: str) -> StepResult:
        """Open a URL, absolute or relative to `base_url`."""
        return self._one([step_for(Action.NAVIGATE, None, url)])

    def back(self) -> StepResult:
        return self._one([step_for(Action.BACK)])

    def forward(self) -> StepResult:
        return self._one([step_for(Action.FORWARD)])

    def reload(self) -> StepResult:
        return self._one([step_for(Action.RELOAD)])

    def click(self, target: PointOrTarget, *, dialog: str | None = None) -> StepResult:
        """`dialog` answers one that the click opens: "accept", "dismiss" or "accept:TEXT"."""
        return self._one(answering(step_for(Action.CLICK, target), dialog))

    def double_click(self, target: PointOrTarget) -> StepResult:
        return self._one([step_for(Action.DOUBLE_CLICK, target)])

    def right_click(self, target: PointOrTarget) -> StepResult:
        return self._one([step_for(Action.RIGHT_CLICK, target)])

    def hover(self, target: PointOrTarget) -> StepResult:
        return self._one([step_for(Action.HOVER, target)])

    def drag(self, source: PointOrTarget, to: PointOrTarget) -> StepResult:
        """Drag onto an element, or by an offset given as `(dx, dy)`."""
        return self._one([drag_step(source, to)])

    def type(self, target: AnyTarget, text: str) -> StepResult:
        """Replace a field's content."""
        return self._one([step_for(Action.TYPE, target, text)])

    def form_input(self, target: AnyTarget, value: str | bool | float) -> StepResult:
        """Choose an option by its label, tick a box, or set a date or a number."""
        return self._one([step_for(Action.FORM_INPUT, target, value)])

    def key(self, key: str, target: AnyTarget | None = None, *, dialog: str | None = None) -> StepResult:
        """Press a key such as "Enter" or "Control+a", on the target or else on the focus."""
        return self._one(answering(step_for(Action.KEY, target, key), dialog))

    def scroll(self, pixels: float | None = None, target: AnyTarget | None = None) -> StepResult:
        """Scroll down, inside the target or else the page. With no pixels, bring the target into view."""
        return self._one([step_for(Action.SCROLL, target, pixels)])

    def upload(self, target: AnyTarget, *files: str | os.PathLike[str]) -> StepResult:
        return self._one([step_for(Action.UPLOAD, target, "\n".join(os.fspath(file) for file in files))])

    def download(self, target: AnyTarget, path: str | os.PathLike[str] | None = None) -> StepResult:
        """Click the target and save what arrives. The receipt's `output` is the file's path."""
        return self._one([step_for(Action.DOWNLOAD, target, path)])

    def pdf(self, path: str | os.PathLike[str] | None = None) -> StepResult:
        """Print the page to a PDF. The receipt's `output` is the file's path."""
        return self._one([step_for(Action.PDF, None, path)])

    def hand_over(self, task: str, until: AnyTarget | None = None) -> StepResult:
        """Have a person, asked through `approve`, do the task. `until` is what shows once it is done."""
        return self._one([step_for(Action.HAND_OVER, until, task)])

    def resize(self, width: int, height: int) -> StepResult:
        return self._one([step_for(Action.RESIZE, None, f"{width}x{height}")])

    def tab(self, which: str | int) -> StepResult:
        """ "new", "new:URL", "close", "latest", a position from 1, or part of a title or URL."""
        return self._one([step_for(Action.TAB, None, which)])

    def wait(self, until: AnyTarget | float) -> StepResult:
        """Wait for an element, or for a number of seconds."""
        return self._one([wait_step(until)])

    def extract(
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
        return self._one([extract_step(target, what, output, fields, next)]).output

    def expect(
        self, target: AnyTarget | None = None, text: str | None = None, *, condition: Condition | None = None
    ) -> StepResult:
        """An ASSERT step: wait until the target, or the page, has the text or meets the condition."""
        return self._one([step_for(Action.ASSERT, target, text, condition=condition)])

    def act(self, steps: Sequence[BrowserLessonStep | Mapping[str, Any]], params: Params = None) -> RunResult:
        """Do lesson steps in the order given."""
        return self._do(self._session.act(parse_steps(steps), params))

    def map(self, region: Bounds | MappedElement | str | None = None) -> PageMap:
        """The whole page, or the part of it inside a box or an element."""
        return self._do(self._session.map(region))

    def stale(self, page_map: PageMap) -> bool:
        """Whether the page has changed since the map, judged by its fingerprint."""
        return self._do(self._session.stale(page_map))

    def find(self, query: str) -> list[MappedElement]:
        """The elements on those lines of the page that hold every word of the query."""
        return self._do(self._session.map()).find(query)

    def screenshot(
        self, path: str | os.PathLike[str] | None = None, *, marks: bool = False, full_page: bool = False
    ) -> bytes:
        """A PNG with secrets covered; with `marks`, each control is outlined and labelled with its ref."""
        return self._do(self._session.screenshot(path, marks=marks, full_page=full_page))

    def evaluate(self, script: str) -> Any:
        """Run JavaScript in the page. It passes the gate unless V8 proves that it has no side effect."""
        return self._do(scripts.evaluate(self._session.enforcer, script))

    def console(self) -> list[ConsoleEntry]:
        return self._do(self._session.console())

    def network(self) -> list[NetworkEntry]:
        return self._do(self._session.network())

    def tabs(self) -> list[TabInfo]:
        return self._do(self._session.tabs())

    def save_state(self, path: str | os.PathLike[str]) -> Path:
        """Save cookies and storage, for `launch(storage_state=path)`."""
        return self._do(self._session.save_state(path))

    def match(self, lesson: LessonSource, page_map: PageMap | None = None, *, params: Params = None) -> LessonMatch:
        """How well a lesson fits a map, by default one of the page as it is now."""
        return self._do(self._session.match(lesson, params, page_map))

    def execute(self, plan: BatchPlan, params: Params = None, *, on_step: OnStep | None = None) -> RunResult:
        """Run a plan on the current page. `params` supplies what the plan lacks, such as secrets."""
        return self._do(self._session.execute(plan, params, Options(on_step=on_step)))

    def verify(self, result: RunResult) -> Verification:
        """Whether a recent run achieved what its lesson expects, counting effects that came late."""
        return self._do(self._session.verify(result))

    def replay(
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
        return self._do(
            self._session.replay(
                lesson,
                params,
                replay_options(base_url, heal, dry_run, allow_writes, on_step, capture, setup),
                update=heal == "update",
            )
        )

    def resume(
        self, result: RunResult, choice: Candidate | MappedElement | str | None = None, *, landed: bool | None = None
    ) -> RunResult:
        """Go on from a failed step, on the element chosen if any. After an unknown outcome, say if it `landed`."""
        return self._do(self._session.resume(result, choice, landed))


def session_of(browser: Browser) -> Session:
    """For Iris's own front ends, as is `run_on`. Neither is public."""
    return browser._session


def run_on(browser: Browser, work: Coroutine[Any, Any, T]) -> T:
    return browser._do(work)


def launch(
    *,
    headless: bool | None = None,
    viewport: tuple[int, int] | Mapping[str, int] | None = None,
    storage_state: opening.StorageState | None = None,
    profile: str | os.PathLike[str] | None = None,
    timeout_ms: int | None = None,
    approve: Approver | None = None,
    **settings: Any,
) -> Browser:
    """Start Chromium. `approve` asks a person; other keywords are settings and browser options, as in `iris.toml`."""
    chosen, driver = (
        caller_settings(True, headless=headless, viewport=viewport, timeout_ms=timeout_ms, **settings),
        SyncDriver(),
    )
    port = driver.run(opening.launch(driver, chosen, storage_state=storage_state, profile=profile))
    return Browser(Session(port, chosen, approve=approve), driver)


def attach(page: Page, *, timeout_ms: int | None = None, approve: Approver | None = None, **settings: Any) -> Browser:
    """Borrow a Playwright page. Closing leaves it open, with no listener or mark of Iris's."""
    chosen, driver = caller_settings(timeout_ms=timeout_ms, **settings), SyncDriver()
    return Browser(Session(opening.attach(driver, page), chosen, approve=approve), driver)


def connect(
    cdp_url: str, *, timeout_ms: int | None = None, approve: Approver | None = None, **settings: Any
) -> Browser:
    """Drive the newest tab of a Chrome that runs with a debugging port. Closing only disconnects."""
    chosen, driver = caller_settings(timeout_ms=timeout_ms, **settings), SyncDriver()
    return Browser(Session(driver.run(opening.connect(driver, cdp_url)), chosen, approve=approve), driver)


def replay(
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
    with launch(**launch_options) as browser, browser._session.sentinel.go_ahead(f"Replay {name}") as go_ahead:
        result = browser.replay(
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
        go_ahead.record(result.ok)
        return result
