"""Lets a person accept one named blocker for one named version, with `--accept` or an annotation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from repair.model.cause import Cause
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.words import some
from repair.olm.neighbours import neighbours_in
from repair.olm.semantic_versions import checked_version
from repair.preflight.contents import installs
from repair.repairs.repair import Context, Refused, Why

ACCEPT = "olm-repair/accept"
_HOW = f"To accept that, add {{name}} to the annotation {ACCEPT} of Subscription {{sub}}, or pass --accept {{name}}."
_CODE = re.compile(r"[a-z0-9]+(-[a-z0-9]+)+")


def checked_acceptance(text: str) -> str:
    """`CODE@VERSION`, with the version as a CSV's `spec.version` has it. Raises `ValueError`."""
    code, _, version = text.partition("@")
    with suppress(ValueError):
        if _CODE.fullmatch(code):
            return f"{code}@{checked_version(version)}"
    raise ValueError(f"{text!r} does not name one blocker and one version; write it like fields-erased@2.0.0")


def require_accepted(blockers: Sequence[Cause], plan: InstallPlan, context: Context, why: Why) -> str:
    """Raises `Refused` unless a person has accepted each blocker. `why` may use `{codes}`, `{what}` and `{accept}`.

    Returns the sentences that the `advice` of the steps has to include, so that the log and the Event have them.
    """
    notes, left, how, unused = {}, [], [], set[str]()
    for blocker in blockers:
        name, subs = _name_of(blocker, plan, context.snapshot)
        given = dict.fromkeys(context.settings.accepted, "--accept") | _annotated(subs)
        if name in given:
            notes[name] = f"{name} was accepted by {given[name]}."
        else:
            left.append(blocker)
            unused.update(given)
            how += [_HOW.format(name=name, sub=each.name) for each in subs[:1]]
    if not left:
        return " ".join(notes.values())
    evidence = list(evidence_of("Blocker", left))
    if values := sorted(repr(each[:100]) for each in unused - notes.keys()):
        evidence.append(f"These values accept nothing here: {some(values)}")
    raise Refused(
        why,
        evidence,
        [hint for each in left for hint in each.hints],
        codes=some(sorted({each.code for each in left})),
        what=" ".join(dict.fromkeys(each.advice for each in left)),
        accept=" ".join(dict.fromkeys(how)),
    )


def evidence_of(label: str, causes: Iterable[Cause]) -> Iterator[str]:
    for each in causes:
        yield f"{label}: {each.summary}"
        yield from each.evidence


def _name_of(blocker: Cause, plan: InstallPlan, snapshot: Snapshot) -> tuple[str, Sequence[Subscription]]:
    """Its `CODE@VERSION`, which is empty if the version is not known, and the Subscriptions that may accept it."""
    neighbours = neighbours_in(snapshot, plan.namespace)
    about = [each for each in installs(plan, snapshot) if blocker.csv in ("", each.csv)]
    if len(about) != 1 or not about[0].version:
        return "", ()
    # A new dependency has no Subscription yet, so those that bring it in speak for it.
    subs = neighbours.recording[about[0].csv] or [sub for csv in plan.bundles for sub in neighbours.recording[csv]]
    return f"{blocker.code}@{about[0].version.removeprefix('v')}", subs


def _annotated(subs: Iterable[Subscription]) -> dict[str, str]:
    """Each value with its source. A bad one stays as it is, and so equals no blocker's name."""
    return {
        value.replace("@v", "@"): f"the annotation {ACCEPT} of Subscription {sub.name}"
        for sub in subs
        for value in sub.annotations.get(ACCEPT, "").replace(",", " ").split()
    }
