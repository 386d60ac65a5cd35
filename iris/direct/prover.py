"""What a worker has proven so far, and whether a row may be sent without a page.

    no proof ──three samples that one set of templates explains──▶ proven ──a difference──▶ ended
                                                                    └─ each later sample widens what is proven

Rows with other options, or under another login, may need requests of another shape, so there can be several proofs.
"""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from iris.direct.alignment import align
from iris.direct.derivation import derive, is_read, tree_of
from iris.direct.facts import record_section
from iris.direct.samples import Exchange, Outside, Sample, Unproven
from iris.direct.sources import Row
from iris.direct.structure import same_tree
from iris.direct.templates import Template, Templates
from iris.direct.values import Accepted, Beyond
from iris.page.traffic import Request
from iris.text import counted
from iris.wire.classifier import carries, may_write, signature

FIRST_ROWS = 3
"""Two to explain the requests by, and a further one that the explanation must predict."""
CHECK_EVERY = 50
_MOST_SAMPLES, _MOST_PROOFS = 12, 8


class Ended(Exception):
    """No more rows of the job may be sent directly, for this reason."""


@dataclass
class Proof:
    samples: list[Sample]
    templates: Templates
    accepted: Accepted = field(init=False)
    trials: dict[str, int] = field(default_factory=dict)
    """How many have been made towards each end of the ranges."""
    unchecked: int = 0
    """The rows that have been sent since the last one that the browser ran."""
    is_suspect: bool = False
    checked_on: datetime.date = field(default_factory=datetime.date.today)

    def __post_init__(self) -> None:
        self.forget_values()
        for sample in self.samples:
            self.accept(sample)

    def forget_values(self) -> None:
        self.accepted, self.trials = Accepted(self.templates.options, self.templates.keys), {}

    def accept(self, sample: Sample) -> None:
        self.accepted.add(sample.values)
        self.accepted.checks |= sample.checks

    def note_sent(self, *, confirmed: bool) -> None:
        """After a row that is not confirmed, the next shows whether the site has changed."""
        self.unchecked, self.is_suspect = self.unchecked + 1, not confirmed

    def is_due(self, login: object) -> bool:
        """For a row in the browser. A constant may be today's date, or a token of the old login."""
        stale = self.checked_on != datetime.date.today() or login is not self.samples[-1].login
        return stale or self.is_suspect or self.unchecked >= CHECK_EVERY

    @property
    def writes(self) -> list[Template]:
        return [template for template in self.templates.requests if template.contract]

    def may_leave(self, request: Request, made_up: Iterable[str]) -> bool:
        """In a trial: a read; or what a row may repeat, such as a form's refresh, unless it has a made-up value."""
        kind = signature(request)
        alike = [(e, s) for s in self.samples for e in s.exchanges if signature(e.request) == kind]
        reads = [exchange not in sample.writes and is_read(exchange, sample) for exchange, sample in alike]
        commits = [each.commits for each in self.templates.requests if signature(each.like.request) == kind]
        repeatable = bool(commits) and not any(commits) and not carries(request, made_up)
        return not may_write(request) or (bool(reads) and all(reads)) or repeatable


def _counterparts(proof: Proof, sample: Sample) -> dict[int, Exchange]:
    """What the page sent in place of each template."""
    pairs = {group[0]: group[1] for group in align([proof.samples[-1], sample])[0]}
    return {each.number: pairs[each.like] for each in proof.templates.requests if each.like in pairs}


def foretold(proof: Proof, sample: Sample) -> bool | None:
    """Whether the page made the writes that the proof would have. None if it would have left the row to the browser."""
    row, sent = Row(sample.values, sample.login), _counterparts(proof, sample)
    for template in proof.templates.requests:
        if (exchange := sent.get(template.number)) is None:
            return False if template.commits else None
        row.cookies, row.answers[template.number] = exchange.cookies, exchange
        try:
            if template.commits and not same_tree(template.tree(row), tree_of(exchange)):
                return False
            if template is proof.writes[-1]:
                break
            template.check(exchange)
        except Outside:
            return None
    return len(sample.writes) == len(proof.writes)


class Prover:
    def __init__(self) -> None:
        self.doubt = ""
        """Why the samples so far prove nothing, though those to come may."""
        self._proofs: list[Proof] = []
        self._spare: list[Sample] = []

    def proof_for(self, values: Mapping[str, str], login: object) -> tuple[Proof | None, Beyond | None]:
        """The proof that covers a row; or else one that a trial could widen, and which way."""
        found = [(proof, proof.accepted.beyond(values)) for proof in reversed(self._proofs)]
        proof, beyond = min(found, key=lambda pair: (bool(pair[1]), pair[1] == "unlike"), default=(None, None))
        return (None, None) if proof is None or proof.is_due(login) else (proof, beyond)

    def add(self, sample: Sample) -> None:
        """Take a row that the browser has confirmed. Raises Ended."""
        if sample.flaw:
            raise Ended(f"Iris cannot prove them: {sample.flaw}")
        own = [proof for proof in self._proofs if proof.samples[-1].login is sample.login]
        # The form of a record may rightly have other fields than that of the last.
        for page, what in (change for proof in own for change in _changes(proof, sample)):
            if what == "fields" and page.forms and not page.varies:
                raise Ended(f"The site changed the form of {page.name}")
        covering = next((proof for proof in reversed(own) if proof.accepted.beyond(sample.values) is None), None)
        if covering and foretold(covering, sample) is False:
            raise self._difference(covering, sample)
        if any(self._widen(proof, sample) for proof in ([covering] if covering else reversed(self._proofs))):
            return
        if covering and _finds_records(covering, sample):
            raise self._difference(covering, sample)
        self._spare = [*self._spare, sample][-_MOST_SAMPLES:]
        self._prove_anew([each for each in self._spare if each.kind == sample.kind])

    def _difference(self, proof: Proof, sample: Sample) -> Ended:
        try:
            derive([*proof.samples, sample])
            how = "its write is not the one that was predicted"
        except Unproven as unproven:
            how = str(unproven)
        rows = f" Look at the last {counted(proof.unchecked, 'direct row')} on the site" * bool(proof.unchecked)
        return Ended(f"A row in the browser differed from those before it: {how}.{rows}".rstrip("."))

    def _widen(self, proof: Proof, sample: Sample) -> bool:
        samples = [*proof.samples[1 - _MOST_SAMPLES :], sample]
        try:
            templates = derive(samples)
        except Unproven:
            return False
        changed = bool(_changes(proof, sample))
        proof.samples, proof.templates = samples, templates
        proof.unchecked, proof.is_suspect, proof.checked_on = 0, False, datetime.date.today()
        if changed or (templates.options, templates.keys) != (proof.accepted.options, proof.accepted.keys):
            proof.forget_values()  # The old form accepted them.
        proof.accept(sample)
        return True

    def _prove_anew(self, alike: list[Sample]) -> None:
        for samples in (self._spare, alike):
            if len(samples) >= FIRST_ROWS:
                try:
                    self._proofs = [*self._proofs, Proof(list(samples), derive(samples))][-_MOST_PROOFS:]
                    self._spare, self.doubt = [each for each in self._spare if each not in samples], ""
                    return
                except Unproven as unproven:
                    self.doubt = "" if self._proofs else f"Iris cannot prove them: {unproven}"
        if self.doubt and (len(alike) >= FIRST_ROWS or len(self._spare) == _MOST_SAMPLES):
            raise Ended(self.doubt)


def _changes(proof: Proof, sample: Sample) -> list[tuple[Template, str]]:
    """The pages whose fields or scripts are not as they were, and which of those."""
    sent = _counterparts(proof, sample)
    return [
        (template, name)
        for template in proof.templates.requests
        if template.number in sent
        for name, now in template.outline(sent[template.number]).items()
        if not template.usual[name].allows(now)
    ]


def _finds_records(proof: Proof, sample: Sample) -> bool:
    """One that is on a later page of its list takes other requests, and says nothing of the rest."""
    sent = _counterparts(proof, sample)
    return all(
        template.number in sent and scope in sent[template.number].facts.section(section)
        for template in proof.templates.requests
        for section, scope in template.scopes
        if section.startswith(record_section(""))
    )
