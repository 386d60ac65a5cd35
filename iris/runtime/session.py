"""One browser session. Both public APIs are thin faces of this class."""

from __future__ import annotations

import base64
import contextlib
import json
import os
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iris.actions import files
from iris.actions.binding import focus_for
from iris.actions.navigation import title_of
from iris.batch.plan import BatchPlan, LessonMatch, match_lesson
from iris.batch.results import RunResult, Scene, Verification
from iris.batch.target import fields_of
from iris.context import page_context
from iris.errors import GateDenied, IrisError, ReplayError, RunDenied, UsageError
from iris.files import write_atomically
from iris.frozen import Frozen
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.storage import LessonStore, write_lesson
from iris.mapper.elements import Bounds, MappedElement
from iris.mapper.page_map import PageMap
from iris.masking import Masker
from iris.matching.choice import Candidate
from iris.page import pictures
from iris.page.activity import NetworkEntry
from iris.page.console import ConsoleEntry
from iris.page.redaction import MapMasker, learn_passwords, masked, masked_body, masked_url
from iris.page.survey import BARE, Focus, Survey
from iris.page.tab import DocumentGone
from iris.page.workspace import Workspace
from iris.policy.enforcement import Approver, Enforcer
from iris.policy.rules import Rules
from iris.port import Port, PortClosed
from iris.runtime.options import Options
from iris.runtime.run_step import Observer
from iris.runtime.runner import NO_PAGE, Run
from iris.runtime.setup import LessonSource as LessonSource
from iris.runtime.setup import SetUp, was_shut_out, with_setup
from iris.sentinel.gate import Sentinel
from iris.settings import Settings
from iris.traces.refusals import keeping_refusals
from iris.traces.store import TraceStore

if TYPE_CHECKING:
    from iris.recorder import Recording

Params = Mapping[str, Any] | None

_KEPT_RUNS = 5
_STORE_FAULTS = ("store_locked", "disk_full", "store_corrupt", "store_too_new")


class TabInfo(Frozen):
    position: int
    url: str
    title: str
    current: bool


class Session:
    def __init__(
        self,
        port: Port,
        settings: Settings,
        *,
        approve: Approver | None = None,
        sentinel: Sentinel | None = None,
        traces: TraceStore | None = None,
        untrusted: bool = False,
    ) -> None:
        """A `sentinel` or `traces` that is passed in is the caller's to close."""
        self.port, self.settings = port, settings
        self.masker = Masker()
        for secret in port.secrets:
            self.masker.add(secret)
        self._masked_map = MapMasker(self.masker)
        self.workspace = Workspace(port, settings)
        self.sentinel = sentinel or Sentinel(settings)
        self.traces = traces or TraceStore.from_settings(settings)
        self._owned = [own for own, given in ((self.sentinel, sentinel), (self.traces, traces)) if given is None]
        rules = Rules(settings, untrusted=untrusted)
        self.enforcer = Enforcer(self.workspace, self.sentinel, self.traces, rules, self.masker, approve)
        self.observers: list[Observer] = []
        self.last_match: LessonMatch | None = None
        self.reports = True
        """Whether a lesson's failed run gets a picture of the page and an HTML report."""
        self._runs: deque[tuple[Run, Path | None]] = deque(maxlen=_KEPT_RUNS)
        self._set_up: set[str] = set()
        self._closed = False

    @cached_property
    def lessons(self) -> LessonStore:
        return LessonStore(self.settings.path(self.settings.lessons_dir))

    async def open(self) -> None:
        try:
            await self.workspace.tab()
            await self.enforcer.watch_requests()
        except BaseException:
            await self.close()
            raise

    def check_open(self) -> None:
        if self._closed:
            raise UsageError("This browser is closed. Launch or attach again.", reason="browser_closed")

    async def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        interceptor = self.enforcer.interceptor
        try:
            with contextlib.suppress(IrisError):
                await interceptor.fail_held()
                if interceptor.active and not self.port.borrowed:
                    await self.port.close_pages()  # What a page sends as it unloads must still be stopped.
                    await self.port.pause(50)
                if self.port.borrowed:
                    await self.workspace.leave()
                    await interceptor.stop()
        finally:
            try:
                await self.port.close()
                if not self.port.borrowed:
                    await interceptor.stop()
            finally:
                for resource in self._owned:
                    await self.port.offload(resource.close)

    async def let_go(self) -> None:
        """End the session and leave its tab open, for another. Its sentinel and traces must be the caller's."""
        self._closed = True
        await self.enforcer.interceptor.stop()
        await self.workspace.leave()

    async def _survey(self, focus: Focus) -> Survey:
        """One that is to be shown or kept."""
        survey = await self.workspace.survey(focus)
        await learn_passwords(survey, self.masker)
        return survey

    async def map(self, region: Bounds | MappedElement | str | None = None, focus: Focus | None = None) -> PageMap:
        survey = await self._survey(focus or Focus(records=bool(self.observers)))
        self.workspace.issue(survey, survey.page_map.elements)
        page_map = self._masked_map(survey.page_map)
        return page_map if region is None else page_map.region(region)

    async def stale(self, page_map: PageMap) -> bool:
        tab = await self.workspace.tab()
        documents = {document.unique_id: document for document in tab.documents.values()}
        for line in page_map.fingerprint.split("\n"):
            unique_id, _, fingerprint = line.partition(" ")
            try:
                if unique_id not in documents or tab.loading.leaving:
                    return True
                if await tab.call(documents[unique_id], "fingerprint") != fingerprint:
                    return True
            except DocumentGone:
                return True
        return False

    async def context(self) -> dict[str, Any]:
        """What a CHECK carries. A page that cannot be read must not keep anyone from assessing."""
        try:
            page_map = self._masked_map((await self._survey(Focus(records=False))).page_map)
        except IrisError as error:
            return {"page": {"unreadable": error.reason}}
        match = self.last_match if self.last_match and self.last_match.url == page_map.url else None
        return self.masker.data(page_context(page_map, match))

    async def screenshot(self, path: str | os.PathLike[str] | None, *, marks: bool, full_page: bool) -> bytes:
        with keeping_refusals(self.traces, "screenshot", str(path), self.masker.text):
            destination = None if path is None else self.enforcer.rules.output_path(os.fspath(path))
        survey = await self._survey(Focus() if marks else BARE)
        if marks:
            self.workspace.issue(survey, survey.page_map.elements)
        png = await pictures.take(survey, self.masker.secrets, marks=marks, full_page=full_page)
        if destination:
            files.save(destination, png)
        return png

    async def console(self, *, this_page: bool = False) -> list[ConsoleEntry]:
        await self.port.pause(1)
        lines = list(self.workspace.activity.console)
        if this_page:
            tab = await self.workspace.tab()
            lines = [line for line in lines if line.channel in tab.channels and line.at_ms >= tab.loading.arrived_ms]
        return [
            ConsoleEntry(
                level=line.level,
                text=masked_body(await line.text(), self.masker) or "",
                source=self.masker.text(line.source),
            )
            for line in lines
        ]

    async def network(self, *, this_page: bool = False) -> list[NetworkEntry]:
        requests = list(self.workspace.activity.requests)
        await self.port.pause(1)
        await self.workspace.wait_until(lambda: not any(request.being_read for request in requests), 500)
        requests = list(self.workspace.activity.requests)
        if this_page:
            tab = await self.workspace.tab()
            requests = [r for r in requests if r.frame_id in tab.frame_ids and r.started_ms >= tab.loading.asked_ms]
        return [
            NetworkEntry(
                method=r.method,
                url=masked_url(r.url, self.masker),
                type=r.type,
                status=r.status,
                error=r.blocked or r.error,
                answer=masked_body(r.answer, self.masker) if (r.status or 0) >= 400 else None,
            )
            for r in requests
        ]

    async def tabs(self) -> list[TabInfo]:
        await self.port.pause(1)
        workspace, listed = self.workspace, list[TabInfo]()
        for page in workspace.pages:
            try:
                title = self.masker.text(await title_of(await workspace.tab(page)))
            except PortClosed as error:
                if error.reason != "tab_closed" or page is workspace.page:
                    raise
                continue  # It was closing, as a tab does whose file became a download.
            url = masked_url(page.url, self.masker)
            listed.append(TabInfo(position=len(listed) + 1, url=url, title=title, current=page is workspace.page))
        return listed

    async def save_state(self, path: str | os.PathLike[str]) -> Path:
        state, target = await self.port.storage_state(), Path(path).expanduser()
        content = json.dumps({"format_version": 2, **state}).encode()
        write_atomically(target, content, private=True, reason="file_error")
        return target

    async def _with_records(self, page_map: PageMap) -> PageMap:
        """A map that was shown has none. They are taken from the page, for the refs that still hold there."""
        with contextlib.suppress(IrisError):
            live = (await self._survey(Focus(brief=True))).page_map
            if live.fingerprint.partition(" ")[0] != page_map.fingerprint.partition(" ")[0]:  # Another document.
                return page_map
            found = ((element, live.find_by_ref(element.ref_id)) for element in page_map.elements)
            elements = [e.model_copy(update={"record": self.masker.text(now.record)}) if now else e for e, now in found]
            return PageMap.model_construct(**{**dict(page_map), "elements": elements})
        return page_map

    async def match(self, source: LessonSource, params: Params = None, page_map: PageMap | None = None) -> LessonMatch:
        lesson, settings = self.lessons.resolve(source), self.settings
        # A match is worth having before every value is known.
        blanks = {name: f"{{{{{name}}}}}" for name in parameters.parameter_names(lesson)}
        try:
            values = parameters.resolve_values(lesson, params, settings)
        except UsageError as error:
            if error.reason != "missing_parameter":
                raise
            given = {**{name: blanks[name] for name in error.candidates}, **(params or {})}
            values = {n: v for n, v in parameters.resolve_values(lesson, given, settings).items() if v != blanks[n]}
        from_environment = parameters.secret_names(lesson, settings.secrets) - (params or {}).keys()
        values = {name: value for name, value in values.items() if name not in from_environment}
        selected = None
        if page_map is None:
            wanted = focus_for(*(parameters.fill(step, values) for step in lesson.steps))
            survey = await self._survey(Focus(texts=wanted.texts, selectors=wanted.selectors))
            self.workspace.issue(survey, survey.page_map.elements)
            page_map, selected = survey.page_map, survey.selected
        elif any(step.follows or step.element_context for step in lesson.steps):
            page_map = await self._with_records(page_map)
        thresholds = {"min_coverage": settings.min_coverage, "min_confidence": settings.min_confidence}
        match = match_lesson(lesson, page_map, values, **thresholds, secret_names=settings.secrets, selected=selected)
        for secret in match._secrets.values():
            self.masker.add(secret)
        shown = {
            "matches": tuple(masked(step, self.masker) for step in match.matches),
            "url": masked_url(match.url, self.masker),
        }
        self.last_match = match.model_copy(update=shown)
        return self.last_match

    async def execute(self, plan: BatchPlan, params: Params, options: Options) -> RunResult:
        if not isinstance(plan, BatchPlan) or plan.format_version != 1 or not plan.executable:
            raise UsageError("`execute` takes a plan from this version's `compile`.", reason="bad_plan")
        lesson = self.lessons.resolve(plan.lesson)
        return await self.run(self._new_run(lesson, {**plan.params, **plan._secrets, **(params or {})}, options))

    async def replay(
        self, source: LessonSource, params: Params, options: Options, *, update: bool = False
    ) -> RunResult:
        lesson = self.lessons.resolve(source)
        if not lesson.steps and not lesson.start_url:
            raise UsageError(f'Lesson "{lesson.name}" has no steps. Add some, or record it.', reason="bad_lesson")
        file = None
        if update:
            file = self.lessons.path(lesson.name) if isinstance(source, BrowserLesson) else self.lessons.locate(source)
        first, own = with_setup(self.lessons, lesson, source, params, options.setup or None)
        run = self._new_run(lesson, own, options, source)
        if first is None or options.setup is False:
            return await self.run(run, file)
        # A browser that has a login already may never be shown the login page, so there the lesson is tried first.
        if not options.setup and await self._may_be_logged_in(first):
            try:
                return await self.run(run, file)
            except ReplayError as error:
                if not was_shut_out(error.result):
                    raise
            run = self._new_run(lesson, own, options, source)
        await self.log_in(first, options)
        return await self.run(run, file)

    async def _may_be_logged_in(self, setup: SetUp) -> bool:
        return setup.lesson.name in self._set_up or any((await self.port.storage_state()).values())

    async def log_in(self, setup: SetUp, asked: Options) -> None:
        """It is a real run, also before a dry one. Its failure cannot be resumed as the lesson's."""
        options = Options(asked.base_url, asked.heal, open_start=True, cancelled=asked.cancelled, setup=False)
        run = self._new_run(setup.lesson, setup.params, options, setup.source)
        try:
            await self.run(run)
        except ReplayError as error:
            error.detail = f"The set-up lesson failed, so nothing else ran. {error.detail}"
            error.lesson = setup.lesson.name
            error.reword({})
            raise
        finally:
            self._runs = deque((kept for kept in self._runs if kept[0] is not run), maxlen=_KEPT_RUNS)
        self._set_up.add(setup.lesson.name)

    async def act(
        self, steps: Sequence[BrowserLessonStep], params: Params = None, options: Options | None = None
    ) -> RunResult:
        """Loose steps, in the order given."""
        name = steps[0].action_type.value if len(steps) == 1 else "actions"
        ordered = [step.model_copy(update={"order": at}) for at, step in enumerate(steps)]
        lesson = self.lessons.resolve(BrowserLesson(name=name, steps=ordered))
        return await self.run(self._new_run(lesson, params, options or Options(whole=False)))

    async def start_recording(self, name: str, capture: str | os.PathLike[str] | None = None) -> Recording:
        from iris.recorder import Recording

        self.lessons.path(name)  # A bad name must not cost the work of recording.
        if capture is not None:
            write_atomically(Path(capture), b"", private=True)  # Nor must a bad path.
        self.enforcer.gate("record")
        recording = Recording(name, self.workspace, self.masker, self.observers, capture)
        await recording.start()
        return recording

    def _kept(self, result: RunResult | str) -> tuple[Run, Path | None]:
        trace_id = result if isinstance(result, str) else result.trace_id
        for run, file in self._runs:
            if run.journal.trace_id == trace_id:
                return run, file
        raise UsageError(
            f"That run is not one of this browser's last {_KEPT_RUNS}, or it has been resumed since.",
            reason="unknown_run",
        )

    async def verify(self, result: RunResult | str) -> Verification:
        return await self._kept(result)[0].verify()

    async def resume(
        self,
        result: RunResult | str,
        choice: Candidate | MappedElement | str | None = None,
        landed: bool | None = None,
        **callbacks: Any,
    ) -> RunResult:
        run, file = self._kept(result)
        element = choice.element if isinstance(choice, Candidate) else choice
        run.resume(fields_of(element).get("element_ref"), landed, **callbacks)
        self._runs.remove((run, file))
        return await self.run(run, file)

    @property
    def latest_run(self) -> Run | None:
        """An interrupted run returns no result, but is kept for resuming."""
        return self._runs[-1][0] if self._runs else None

    def _new_run(self, lesson: BrowserLesson, params: Params, options: Options, source: object = None) -> Run:
        if options.called is None:
            options = replace(options, called=self.lessons.called_by(lesson, source))
        return Run(self.enforcer, lesson, params, options, self.observers)

    async def run(self, run: Run, update: Path | None = None) -> RunResult:
        __tracebackhide__ = True
        try:
            await run.go()
            if (values := run.values_to_prove()) is not None:
                from iris.runtime.proof import prove

                found = await prove(self.enforcer, run.lesson, values, run.options, answer_lost=run.error is not None)
                run.take_proof(found.holds, found.why_not, found.outputs)
        finally:
            if run.options.whole or len(run.templates) > 1 or run.error:
                self._runs.append((run, update))
        if run.options.capture:
            run.save_capture(run.options.capture)
        result, error = run.result(), run.error
        refused = run.journal.finish(
            result, run.explanation(result.steps)[1], patient=result.reason not in _STORE_FAULTS
        )
        if error is None and refused is None:
            if run.has_found_anew and run.options.whole and self.reports:
                with contextlib.suppress(IrisError):
                    await self.keep_scene(result.trace_id)
            if update and not result.dry_run and (lesson := run.healed_lesson()):
                write_lesson(lesson, update)
                run.journal.heals_saved()
            if update:
                self.save_healed_calls(run, update)
            return result
        if error is None:
            message = f"Every step ran, but the trace could not be stored: {refused}"
            raise ReplayError(message, reason=refused.reason if refused else "", result=result)
        if run.options.whole and self.reports and refused is None:
            result = result.model_copy(update={"report": await self.report(result)})
        failed = result.failed_step
        kind = RunDenied if isinstance(error, GateDenied) else ReplayError
        (detail, remedies), candidates = run.explanation(result.steps), failed.candidates if failed else ()
        failure = kind(detail, reason=error.reason, result=result, candidates=candidates, remedies=remedies)
        if isinstance(failure, GateDenied) and isinstance(error, GateDenied):
            failure.rule = error.rule
        raise failure

    def save_healed_calls(self, run: Run, source: object = None) -> list[Path]:
        """Each into the file that it was read from. `source` is that of the lesson that called them."""
        healed = run.healed_calls().items()
        saved = [write_lesson(lesson, self.lessons.store_of(name, source).path(name)) for name, lesson in healed]
        if saved:
            run.journal.heals_saved()
        return saved

    async def keep_scene(self, trace_id: str) -> None:
        """Attach a picture of the page, with its map, to a trace."""
        if self.settings.mask_personal_data:  # Personal data cannot be found in a picture.
            return
        latest = self.workspace.latest
        focus = Focus(brief=False, texts=latest.focus.texts, selectors=latest.focus.selectors) if latest else Focus()
        survey = await self._survey(focus)
        page_map = self._masked_map(survey.page_map)
        scene = Scene(
            url=page_map.url,
            viewport=page_map.viewport,
            screenshot=base64.b64encode(await pictures.take(survey, self.masker.secrets)).decode(),
            elements=tuple(element for element in page_map.elements if not element.offscreen),
        )
        self.traces.attach(trace_id, "scene", scene.model_dump_json(exclude_defaults=False).encode())

    async def report(self, result: RunResult) -> str | None:
        if result.reason in _STORE_FAULTS:
            return None
        with contextlib.suppress(IrisError):  # The failure itself matters more than its picture.
            if result.reason not in NO_PAGE:
                await self.keep_scene(result.trace_id)
        with contextlib.suppress(IrisError, ImportError):
            from iris.report import write_report

            return str(
                write_report(
                    self.traces, result.trace_id, self.settings.state_dir / "reports" / f"{result.trace_id}.html"
                )
            )
        return None
