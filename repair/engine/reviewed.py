"""`apply`: makes the repairs of a report that a person has reviewed, and no others.

The report only chooses among the repairs that the checks work out again. No patch is ever taken from it.
"""

import json
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from repair.bad_input import BadInput
from repair.engine import policy
from repair.engine.access import Access, Connection
from repair.engine.case import Case
from repair.engine.executor import execute
from repair.model.change import Change, without_times
from repair.model.fields import Json
from repair.model.masking import masked, masked_text
from repair.model.report import Finding, Outcome, Reason, Report, Upgrade, json_name
from repair.registry import CODES, REPAIRS
from repair.settings import Settings


class _Stored(BaseModel):
    model_config = ConfigDict(alias_generator=json_name, frozen=True)


class _Object(_Stored):
    api_version: str
    kind: str
    namespace: str | None
    name: str
    uid: str | None


class _Change(_Object):
    verb: str
    subresource: str | None
    before: Json
    after: Json | None


class _Finding(_Object):
    code: str
    outcome: str
    summary: str = ""
    evidence: list[str] = []
    changes: list[_Change] = []
    upgrades: list[Upgrade] | None = None
    approval: str | None = None


class ReviewedPlan(_Stored):
    schema_version: Literal[1]
    cluster: str | None
    now: AwareDatetime
    findings: list[_Finding]

    @classmethod
    def read(cls, data: bytes) -> "ReviewedPlan":
        try:
            document = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"it is not JSON ({error}); make it with --dry-run -o json") from None
        if isinstance(document, dict) and "clusters" in document:
            raise BadInput("it holds the reports of a fleet; apply one of its `clusters` at a time")
        try:
            plan = cls.model_validate(document)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the top"
            raise BadInput(f"it is not a report of olm-repair (at {where}: {first['msg']})") from None
        for each in plan.planned:
            if any(code.name == each.code and repair.commanded for code, repair in REPAIRS.items()):
                raise BadInput(f"it is the dry run of a command; run `olm-repair {each.code}` itself")
            if each.code not in CODES or CODES[each.code] not in REPAIRS:
                raise BadInput(f"it plans {each.code!r}, which is not a repair of this release")
        return plan

    @property
    def planned(self) -> list[_Finding]:
        return [each for each in self.findings if each.outcome == Outcome.PLANNED]


def apply(plan: ReviewedPlan, to: Connection, settings: Settings) -> Report:
    unmatched = {(each.code, each.uid): each for each in plan.planned}
    with Access(to, settings, commanded=True) as access:
        # The review has settled whether they are old enough.
        access.settings_before_a_write = settings.model_copy(update={"min_age": timedelta(0)})
        results = access.scan.everything()
        for case in results.cases:
            _follow_review(case, unmatched.pop((case.fault.code.name, case.fault.on.uid), None), plan.now)
        # The review has changed which repairs the cap is shared among.
        policy.choose(results.cases, settings)
        execute(results, access)
        report = access.scan.report(results)
    findings = [*report.findings, *(_not_found(each, report) for each in unmatched.values())]
    return replace(report, findings=sorted(findings, key=lambda each: (each.code, each.namespace or "", each.name)))


def _follow_review(case: Case, reviewed: _Finding | None, reviewed_at: datetime) -> None:
    could_be_made = case.outcome is Outcome.PLANNED or case.reason is Reason.CAP
    if reviewed is None:
        if could_be_made:
            case.end(Outcome.SKIPPED, Reason.NOT_CHOSEN)
    elif case.gap or (case.outcome is Outcome.SKIPPED and not could_be_made):
        return
    elif _is_as_reviewed(case, reviewed) and (could_be_made or _was_there(case, reviewed_at)):
        case.end(Outcome.PLANNED)
    else:
        case.end(Outcome.SKIPPED, Reason.CHANGED, "It is no longer the repair that was reviewed")


def _was_there(case: Case, reviewed_at: datetime) -> bool:
    return case.only_too_young and (case.fault.since or reviewed_at) <= reviewed_at


def _is_as_reviewed(case: Case, reviewed: _Finding) -> bool:
    """Fewer steps are fine, since an earlier run may have been cut off. So are fewer warnings."""
    if not set(map(masked_text, case.steps.warnings)) <= set(map(masked_text, reviewed.evidence)):
        return False
    changes = {_essence(each) for each in case.steps.changes if not each.prepares_delete}
    return (
        bool(changes)
        and changes <= set(map(_essence, reviewed.changes))
        and not (case.may_start_an_upgrade and _starts_more(case, reviewed))
    )


def _starts_more(case: Case, reviewed: _Finding) -> bool:
    """Whether it may start an upgrade that the review did not show. Older reports have no `approval`."""
    if reviewed.upgrades is None:
        return reviewed.approval == "Manual"
    shown = {(each.subscription, each.to) for each in reviewed.upgrades if each.approval != "Manual"}
    return case.upgrades is None or any((each.subscription, each.to) not in shown for each in case.upgrades)


def _essence(change: Change | _Change) -> str:
    """Masked, since a report is, and an older one was not."""
    address = (change.verb, change.kind, change.namespace, change.name, change.uid, change.subresource)
    after = masked(change.after or {})
    if isinstance(status := after.get("status"), dict):
        # OLM keeps rewriting a status, so only what is to be written counts there.
        return without_times([address, {key: value for key, value in status.items() if key != "lastUpdated"}])
    return without_times([address, after, masked(change.before) if after else None])


def _not_found(reviewed: _Finding, report: Report) -> Finding:
    unseen = any(
        each.code == reviewed.code and each.namespace in (None, reviewed.namespace) for each in report.unchecked
    )
    why = "It could not be checked again" if unseen else "This run does not find that fault on that object any more"
    return Finding(
        **reviewed.model_dump(include={"code", "summary", *_Object.model_fields}),
        outcome=Outcome.REPORTED if unseen else Outcome.SKIPPED,
        reason=Reason.UNKNOWN if unseen else Reason.CHANGED,
        since=None,
        evidence=[why],
        blocks=[],
        changes=[],
        commands=[],
        advice="Nothing was written. If it is still stuck, make a new plan with --dry-run.",
    )
