"""Waits for the controllers to accept the repairs, and gives each its outcome. All repairs share the wait."""

import time
from collections.abc import Sequence
from contextlib import closing

from repair.engine.access import Access
from repair.engine.case import Case
from repair.engine.scanning.scan import Scan
from repair.engine.writing.read_back import WriteState, read_back
from repair.engine.writing.steps import Execution, reactions_to
from repair.gateway.failure import ApiFailure
from repair.gateway.watch import Watches
from repair.model.change import RewriteAll
from repair.model.report import Outcome, Reason
from repair.model.snapshot import Unknown
from repair.repairs.repair import Reaction, Sign

#: How often a repair is made in one run, if its controller undoes it as a matter of course.
RACING_ROUNDS = 30
#: The same, if something else keeps undoing it.
ROUNDS = 3
_NO_SIGN = "The change is in place, but nothing shows yet that it has had an effect"


class Confirmation:
    def __init__(self, access: Access) -> None:
        self._access = access
        # Half of the time stays for the last reads, the Events and the report.
        self._deadline = time.monotonic() + min(access.pace.work, access.budget.left() / 2)
        self._watches = Watches(access.cluster, access.pace.work)

    def await_all(self, groups: Sequence[Sequence[Execution]]) -> None:
        with closing(self._watches):
            while groups := self._check_once(groups):
                self._access.observer.progress("Waiting for the repairs to take effect")
                self._watches.wait(self._access.pace.poll)

    @property
    def _is_over(self) -> bool:
        return time.monotonic() >= self._deadline or bool(self._access.budget.stopped)

    def _check_once(self, groups: Sequence[Sequence[Execution]]) -> list[list[Execution]]:
        """Returns the groups that still have no outcome."""
        is_last, scan = self._is_over, self._access.recheck()
        repairs = [each for group in groups for each in group]
        reactions = dict(zip(repairs, reactions_to([each.steps for each in repairs], scan), strict=True))
        for group in groups:
            undone = [each for each in group if reactions[each].sign is Sign.UNDONE and each.rounds < RACING_ROUNDS]
            if undone and not is_last:
                self._make_again(undone, scan)
            if is_last or not any(self._is_worth_waiting(each, reactions[each].sign) for each in group):
                for each in group:
                    self._conclude(each, reactions[each] if is_last else _or_earlier_sign(each, reactions[each], scan))
        left = [[each for each in group if each.case.outcome is Outcome.PLANNED] for group in groups]
        return [group for group in left if group]

    def _make_again(self, repairs: Sequence[Execution], scan: Scan) -> None:
        """At once: OLM's resolver keeps a binding only if it is there when the next pass begins."""
        for repair, fresh in zip(repairs, scan.again([each.case for each in repairs]), strict=True):
            repair.make(fresh)
            self._watches.add(repair.case.fault.on.KIND, repair.case.fault.on.namespace)

    def _is_worth_waiting(self, repair: Execution, sign: Sign) -> bool:
        quiet = time.monotonic() - repair.made_at
        if sign is Sign.STANDS:
            return quiet < self._access.pace.settle
        if sign is Sign.UNDONE and repair.rounds >= RACING_ROUNDS:
            return False
        # A controller that has undone it once is alive, and the pass that undoes it again may be a slow one.
        silence = self._access.pace.silence * (2 if repair.rounds > 1 else 1)
        return sign is Sign.WORKING or (sign in (Sign.NONE, Sign.UNDONE) and quiet < silence)

    def _conclude(self, repair: Execution, reaction: Reaction) -> None:
        case = repair.case
        if case.outcome is not Outcome.PLANNED:
            return
        if reaction.sign is Sign.ACCEPTED:
            case.end_repaired(confirmed=True, note=reaction.note)
        elif reaction.sign is Sign.REJECTED:
            self._fail(case, reaction.note)
        elif reaction.sign is Sign.UNDONE:
            self._fail_undone(repair)
        else:
            try:
                self._read_back(repair, reaction)
            except ApiFailure as failure:
                self._access.fail(
                    case,
                    case.applied[-1],
                    ApiFailure(f"it was written, but could not be read back: {failure.message}", failure.status),
                    "get",
                )

    def _read_back(self, repair: Execution, reaction: Reaction) -> None:
        case = repair.case
        # A stop or the time-out can end the wait before the change has stood for long enough.
        stands = reaction.sign is Sign.STANDS and not self._is_worth_waiting(repair, reaction.sign)
        lasting = [each for each in case.applied if not (isinstance(each, RewriteAll) or each.prepares_delete)]
        states = {read_back(each, self._access.cluster) for each in lasting}
        if states <= {WriteState.APPLIED}:
            case.end_repaired(confirmed=stands, note=reaction.note or ("" if stands else _NO_SIGN))
            return
        [fresh] = self._access.recheck().again([case])
        if isinstance(fresh, Unknown):
            raise ApiFailure(fresh.reason)
        is_back = fresh is not None and (fresh.fault.code, fresh.fault.on.uid) == (case.fault.code, case.fault.on.uid)
        if is_back or states == {WriteState.NOT_APPLIED}:
            made_again = repair.rounds < ROUNDS and not self._is_over and repair.make(fresh)
            if not made_again and case.outcome is Outcome.PLANNED:
                self._fail_undone(repair)
        elif WriteState.DELETED in states:
            case.end(Outcome.SKIPPED, Reason.CHANGED, "It was deleted after the repair was written")
        else:
            case.end_repaired(confirmed=stands, note=reaction.note or "It has changed again since the repair")

    def _fail_undone(self, repair: Execution) -> None:
        times = f"all {repair.rounds} times that it was made" if repair.rounds > 1 else "and could not be made again"
        self._fail(repair.case, f"the repair was undone {times}")

    def _fail(self, case: Case, why: str) -> None:
        self._access.fail(case, case.applied[-1], ApiFailure(why))


def _or_earlier_sign(repair: Execution, reaction: Reaction, scan: Scan) -> Reaction:
    """A controller can give its sign in the same write that undoes a repair, and then has none left to give."""
    if reaction.sign is not Sign.NONE or repair.rounds == 1:
        return reaction
    [since_the_scan] = reactions_to([repair.case.steps], scan)
    return since_the_scan if since_the_scan.sign is Sign.ACCEPTED else reaction
