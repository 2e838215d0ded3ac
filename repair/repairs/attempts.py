"""The record on a plan of how often this tool has had OLM run it again. A stored format."""

import json
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from repair.model.change import Change, patch
from repair.model.fields import embedded
from repair.model.olm.installplan import InstallPlan
from repair.model.times import LONG_AGO, stamp
from repair.repairs.repair import Context, Refused, Why

ATTEMPTS = "olm-repair/attempts"
#: After the first attempt, and after the second. There is no fourth attempt.
_PAUSES = (timedelta(minutes=10), timedelta(hours=1))
_VERSION = 1
_ALLOW_MORE = f"{{advice}} Remove the plan's annotation {ATTEMPTS} to allow more attempts."


class NoAttempt(Why):
    UNREADABLE = "the record of earlier attempts on InstallPlan {plan} cannot be read", _ALLOW_MORE
    USED_UP = "InstallPlan {plan} has been run again {count} times already", _ALLOW_MORE
    TOO_SOON = "InstallPlan {plan} was run again at {last}, and the next attempt waits {minutes} minutes"


class _Attempts(NamedTuple):
    made: int = 0
    last: datetime = LONG_AGO
    #: The run of the plan that the last attempt answered.
    after_run: str = ""


def _read(plan: InstallPlan) -> _Attempts | None:
    if ATTEMPTS not in plan.annotations:
        return _Attempts()
    fields = embedded(plan.annotations[ATTEMPTS])
    if fields is None or fields.number("version") != _VERSION:
        return None
    count, last = fields.number("count"), fields.time("last")
    return _Attempts(count, last, fields.text("afterRun")) if count and count > 0 and last else None


def _last_run(plan: InstallPlan) -> str:
    return " ".join(stamp(each) for each in (plan.started, plan.phase_changed) if each)


def count_attempt(plan: InstallPlan, context: Context) -> list[Change]:
    """It goes before the attempt, so that no failure or signal leaves one uncounted."""
    attempts, now = _read(plan), context.snapshot.now
    if attempts is None:
        raise Refused(NoAttempt.UNREADABLE, plan=plan.name)
    # If OLM has not run the plan since, the last attempt was counted and then cut off. This one finishes it.
    if plan in context.written or attempts.after_run == _last_run(plan) != "":
        return []
    if attempts.made > len(_PAUSES):
        raise Refused(NoAttempt.USED_UP, plan=plan.name, count=attempts.made)
    if attempts.made and now - attempts.last < (pause := _PAUSES[attempts.made - 1]):
        raise Refused(
            NoAttempt.TOO_SOON, plan=plan.name, last=stamp(attempts.last), minutes=pause // timedelta(minutes=1)
        )
    count = attempts.made + 1
    record = {"version": _VERSION, "count": count, "last": stamp(now), "afterRun": _last_run(plan)}
    text = json.dumps(record, separators=(",", ":"))
    return [
        replace(
            patch(plan, "metadata.annotations", plan.annotations, {ATTEMPTS: text}),
            description=f"Count attempt {count} of {len(_PAUSES) + 1} in the annotation {ATTEMPTS}",
        )
    ]
