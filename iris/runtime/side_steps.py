"""The presses and scrolls that a step makes on its own behalf pass the gate and the policy as steps of their kind."""

from __future__ import annotations

from iris.actions.context import Bound, StepContext
from iris.actions.waiting import await_refresh, own_writes, settle
from iris.errors import IrisError
from iris.policy.enforcement import Enforcer
from iris.policy.interception import DRY_RUN
from iris.runtime.options import Options


class SideStepRunner:
    def __init__(self, enforcer: Enforcer, options: Options, trace_id: str) -> None:
        self._enforcer, self._options, self._trace_id = enforcer, options, trace_id

    def allows(self, side: StepContext, bound: Bound | None) -> bool:
        try:
            self._enforcer.check_place(side.spec, side.workspace.url, bound.element if bound else None)
        except IrisError:
            return False
        return self._enforcer.sentinel.verdict(side.filled.action_type.value).allowed

    async def admit(self, side: StepContext) -> None:
        options = self._options
        self._enforcer.gate(side.filled.action_type.value, trace_id=self._trace_id)
        await self._enforcer.watch_requests(tuple(options.allow_writes) if options.dry_run else None)

    async def conclude(self, step: StepContext, side: StepContext) -> None:
        side.workspace.steps_since_survey += 1
        await settle(side)
        self._enforcer.check_blocked(side)
        step.run.dialogs.check()
        if not self.held_back(side):
            step.deadline.restart()
            await await_refresh(step, side, reads=True, learnt=False)

    def held_back(self, side: StepContext) -> bool:
        return any(write.blocked == DRY_RUN for write in own_writes(side.aftermath.blocked, side.url))
