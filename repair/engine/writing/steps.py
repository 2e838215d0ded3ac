"""Sends the steps of the repairs. Each follows a fresh check, so no write is ever simply sent again."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from repair.engine.access import Access
from repair.engine.case import Case
from repair.engine.scanning.scan import Scan
from repair.engine.writing.events import values_before
from repair.engine.writing.read_back import WriteState, read_back
from repair.engine.writing.rewriting import rewrite_all
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.retry import Attempt
from repair.model.change import Change, RewriteAll, Wait
from repair.model.kubectl import guarded, preconditions
from repair.model.masking import masked
from repair.model.report import Outcome, Reason
from repair.model.resource import Resource
from repair.model.snapshot import Unknown
from repair.repairs.repair import Reaction, Sign, Steps

#: What a check finds when it is run again.
Fresh = Case | Unknown | None
#: For how many seconds one check may serve all the repairs of a group.
_FRESH = 0.5


def make_all(cases: Sequence[Case], places: int, access: Access) -> list[list["Execution"]]:
    """The repairs that the API server took, in their groups. One that changes nothing leaves its place to the next."""
    taken = []
    for _, members in groupby(cases, key=lambda case: case.group):
        group, made = list(members), []
        checked = access.recheck().again(group) if len(group) > 1 and places and access.may_write() else []
        stale_at = time.monotonic() + _FRESH
        for index, case in enumerate(group):
            if not places or (case.outcome is not Outcome.PLANNED and not access.may_write()):
                break
            case.end(Outcome.PLANNED)
            repair = Execution(case, access)
            if repair.make(*checked[index : index + 1] if time.monotonic() < stale_at else ()):
                made.append(repair)
            places -= repair.changed_something
        taken.append(made)
    return [group for group in taken if group]


class Execution:
    """One repair, from its first write to its outcome."""

    def __init__(self, case: Case, access: Access) -> None:
        self.case = case
        #: How often all its steps were made, and when that last was.
        self.rounds = 0
        self.made_at = 0.0
        #: As they were worked out just before the last write.
        self.steps = case.steps
        self._access = access
        self._made: list[Change] = []
        self._left = list(case.steps.changes)
        self._checked: list[Fresh] = []
        #: A change that was sent and may have been applied.
        self._unanswered: Change | None = None

    @property
    def changed_something(self) -> bool:
        return bool(self._made or self.case.applied or self._unanswered)

    def make(self, *checked: Fresh) -> bool:
        """True if the API server took every step. A check that was made just now saves the first one."""
        case, access = self.case, self._access
        self._made, self._left, self._checked = [], list(case.steps.changes), list(checked)
        access.observer.progress(f"Repairing {case.fault.on}")
        try:
            while self._left:
                if not self._next_step():
                    return False
        except ApiFailure as failure:
            if isinstance(failure, Stopped) and self._unanswered is None and not self.rounds:
                case.end(Outcome.SKIPPED, Reason.STOPPED)
            else:
                access.fail(case, (self._left or self._made)[0], failure)
            return False
        finally:
            if case.applied and case.outcome in (Outcome.SKIPPED, Outcome.REPORTED):
                case.notes.append("A change had been written before that")
        self.rounds, self.made_at = self.rounds + 1, time.monotonic()
        return True

    def _next_step(self) -> bool:
        access, count = self._access, len(self._made)
        try:
            if not access.cluster.retry(f"repair {self.case.fault.on}", self._attempt):
                return False
        except ApiFailure as failure:
            state = self._read_back_unanswered()
            # A write that a stop has cut off may still arrive.
            if state is WriteState.NOT_APPLIED and not isinstance(failure, Stopped):
                self._unanswered = None
            if state is not WriteState.APPLIED:
                raise
        for wait in self._made[-1].waits if len(self._made) > count and not access.dry else ():
            self._wait(wait)
        return True

    def _attempt(self, limits: Attempt) -> bool:
        access = self._access
        state = self._read_back_unanswered()
        if state is WriteState.APPLIED:
            return True
        access.require_permission()
        written = [each.target for each in self._made if not access.dry]
        [fresh] = self._checked or access.recheck().again([self.case], written)
        self._checked = []
        access.require_permission()
        if not (isinstance(fresh, Case) and self._is_same_repair(fresh)):
            return self._end_changed(fresh, state)
        self.steps, self._left = fresh.steps, _without(fresh.steps.changes, self._made)
        # If the unanswered step is no longer due, it has arrived. It belongs in the report, and has its waits.
        if self._unanswered and state is not WriteState.NOT_APPLIED and _without([self._unanswered], self._left):
            self._note_overwritten(self._unanswered)
        elif self._left:
            self._send(self._left[0], limits)
        return True

    def _is_same_repair(self, fresh: Case) -> bool:
        """Fewer steps are fine, since some may have been made. Another object under the same name is not."""
        # Its own first step, or OLM's answer to it, makes a fault look young.
        allowed = fresh.outcome is Outcome.PLANNED or (fresh.only_too_young and self.changed_something)
        old, new = ((each.fault.code, each.fault.on.uid, each.steps.aim) for each in (self.case, fresh))
        unplanned = _without(fresh.steps.changes, self.case.steps.changes)
        became_automatic = fresh.approval == "Automatic" and self.case.approval != "Automatic"
        # Once it has begun, to stop half-way would be worse than any warning.
        has_new_warning = set(fresh.steps.warnings) - set(self.case.steps.warnings) and not self._made
        return allowed and old == new and not (unplanned or became_automatic or has_new_warning)

    def _send(self, change: Change, limits: Attempt) -> None:
        access, target = self._access, change.target
        what = f"{change.verb} {target}{f' ({change.subresource})' if change.subresource else ''}"
        what += " as a dry run" if access.dry else ""
        before, after, code = values_before(change), masked(change.after), self.case.fault.code.name
        log = partial(access.observer.info, code=code, verb=change.verb, object=str(target), before=before, after=after)
        said = (f"Sending {what}.", self.steps.advice, f"Before: {json.dumps(before, separators=(',', ':'))}")
        log(" ".join(filter(None, said)), write="sending")
        try:
            if isinstance(change, RewriteAll):
                self.case.notes.append(rewrite_all(type(target), access))
            elif change.after is None:
                access.cluster.delete(target, preconditions(target), limits, access.dry, change.propagation)
            else:
                if change.prepares_delete:
                    self._try_to_delete(target, limits)
                body = guarded(change.after, preconditions(target))
                access.cluster.patch(target, change.subresource, body, limits, access.dry)
        except ApiFailure as failure:
            unsure = failure.may_have_applied and not isinstance(change, RewriteAll)
            result = "No clear answer to" if unsure else "Could not"
            log(f"{result} {what}: {failure.message}", write="unknown" if unsure else "refused")
            if unsure and not access.dry:
                self._unanswered = change
            # The object has changed or gone, and the next check will tell what is left to do.
            failure.retryable = failure.retryable or failure.status == 409 or failure.says_absent(change.name)
            raise
        log(f"Done: {what}", write="done")
        self._note_made(change)

    def _try_to_delete(self, target: Resource, limits: Attempt) -> None:
        """As a dry run. If the delete were refused only later, the operator would stay scaled down."""
        try:
            self._access.cluster.delete(target, preconditions(target), limits, dry=True)
        except ApiFailure as failure:
            if failure.status != 403:
                raise
            raise ApiFailure(failure.as_error("delete", target.KIND, target.namespace).message) from None

    def _read_back_unanswered(self) -> WriteState | None:
        change = self._unanswered
        if change is None:
            return None
        try:
            state = read_back(change, self._access.cluster)
        except ApiFailure:
            return None
        if state is WriteState.APPLIED:
            self._note_made(change)
        return state

    def _note_made(self, change: Change) -> None:
        self._unanswered = None
        self._made.append(change)
        self._left = _without(self._left, [change])
        if not self._access.dry:
            self.case.applied = [*self.case.applied, *_without([change], self.case.applied)]

    def _note_overwritten(self, unanswered: Change) -> None:
        self.case.notes.append("The answer to a write was lost, and the object has changed since")
        self._note_made(unanswered)

    def _wait(self, wait: Wait) -> None:
        access, pace = self._access, self._access.pace
        deadline = time.monotonic() + (pace.work if wait.required else 2 * pace.silence)
        while True:
            access.require_permission()
            access.observer.progress(f"Waiting until {wait.until}")
            scan = access.recheck()
            if scan.evaluate([partial(wait.is_over, scan.snapshot)]) == [True]:
                return
            if time.monotonic() >= deadline:
                if wait.required:
                    raise ApiFailure(f"the wait until {wait.until} ran out; run it again to go on")
                return
            access.budget.pause(pace.poll)

    def _end_changed(self, fresh: Fresh, state: WriteState | None) -> bool:
        """The check no longer gives this repair. True if that is because the repair has done its work."""
        case = self.case
        gap = fresh if isinstance(fresh, Unknown) else fresh.gap if fresh else None
        if self._unanswered and state is None:
            raise ApiFailure("a write got no answer, and it is not known whether it was applied")
        if self._unanswered and state is WriteState.OVERWRITTEN:
            self._note_overwritten(self._unanswered)
        self._unanswered = None
        if self._left and self._made and fresh is None:
            # A fault also goes when its object does, or when someone else steps in. That is no success.
            [reaction] = reactions_to([self.steps], self._access.recheck())
            if reaction.sign is Sign.ACCEPTED:
                self._left = []
        if not self._left:
            return True
        if self.rounds:
            # What the controller does next decides the outcome.
            return False
        if gap:
            case.fault, case.steps = replace(case.fault, unknown=gap), Steps(restarts=case.steps.restarts)
            case.end(Outcome.REPORTED, Reason.UNKNOWN)
        elif isinstance(fresh, Case) and fresh.outcome is Outcome.SKIPPED:
            case.restrictions = fresh.restrictions
            case.end(fresh.outcome, fresh.reason)
        else:
            now = ""
            if isinstance(fresh, Case) and (fresh.refusal or self._made):
                now = f": {fresh.refusal or fresh.summary}"
            case.end(Outcome.SKIPPED, Reason.CHANGED, f"It had changed when it was checked again{now}")
        return False


def reactions_to(repairs: Sequence[Steps], scan: Scan) -> list[Reaction]:
    """What the controllers have made of them."""
    return [
        Reaction(Sign.NONE, f"Its effect could not be read: {each.reason}") if isinstance(each, Unknown) else each
        for each in scan.evaluate([partial(steps.acceptance, scan.snapshot) for steps in repairs])
    ]


def _without(changes: Sequence[Change], others: Sequence[Change]) -> list[Change]:
    """A step is the same one, whichever snapshot it was worked out from."""
    known = {each.identity for each in others}
    return [each for each in changes if each.identity not in known]
