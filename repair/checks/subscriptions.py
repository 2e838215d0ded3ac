"""Subscriptions whose status no longer matches the CSVs and plans in their namespace."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from repair.checks import binding, symptoms
from repair.checks.check import Check, Code, Fault, Terms, may
from repair.checks.lines import lines, names, successors
from repair.checks.packages import attribute, is_older, labelled_packages, latest_plan_for
from repair.model import kubectl
from repair.model.olm import CSV, GENERATED_BY, CSVSummary, InstallPlan, Subscription
from repair.model.snapshot import Snapshot, Unknown

_READS = may("list", Subscription, CSV, InstallPlan)
_WRITES = may("patch", Subscription, subresource="status") + may("patch", Subscription)
_UPGRADES_RESUME = "Automatic upgrades in the namespace will then go ahead."

UNBOUND = Code(
    "subscription-unbound",
    "A Subscription has lost track of its installed CSV",
    symptom='ResolutionFailed with "constraints not satisfiable" and "exists and is not referenced by a '
    'subscription". No operator in the namespace installs or upgrades. Sometimes no condition fails at all, and '
    "the Subscription just stays UpgradePending.",
    cause="OLM failed to write the Subscription's status, or a restore or a GitOps tool dropped it. The resolver "
    "then takes the running CSV for a rival of the one that the Subscription asks for.",
    remedy="Sets installedCSV, currentCSV and state in the status, and the reference to the latest Complete "
    "InstallPlan that lists that CSV. With no such plan it drops a reference that dangles, and first removes the "
    f"{GENERATED_BY} annotation.",
    risk="Low. The operator keeps running. Automatic upgrades that were held up in the namespace go ahead at once.",
    reads=_READS,
    writes=_WRITES,
    default=True,
)
PLAN_LOST = Code(
    "subscription-plan-lost",
    "A Subscription waits on an InstallPlan that is gone",
    symptom="The Subscription stays UpgradePending, perhaps with InstallPlanMissing or "
    "ReferencedInstallPlanNotFound, and there is no plan to approve. Or nothing in the namespace upgrades, and no "
    "condition says why.",
    cause="The plan was deleted or garbage-collected. OLM makes no new one while the status says that one is "
    f"pending, and it stalls the namespace when the plan in a Subscription's {GENERATED_BY} annotation is gone.",
    remedy="Points the status back at the installed CSV and its plan, so that OLM plans again. For a generated "
    f"Subscription it sets the plan reference, or else removes the {GENERATED_BY} annotation.",
    risk="Low. An Automatic upgrade goes ahead. A Manual one still waits for approval.",
    reads=_READS,
    writes=_WRITES,
    default=True,
)
AMBIGUOUS = Code(
    "subscription-ambiguous",
    "It cannot be proved which CSV a Subscription should have",
    symptom='ResolutionFailed with "exists and is not referenced by a subscription", often after a rollback, or '
    "with a CSV that stays Replacing.",
    cause="There are two Subscriptions or two unrelated CSVs for one package, or the status names another "
    "package's CSV, or someone deleted an upgrade and binding to what is left would install it again.",
    remedy="Decide which Subscription and which CSV should stay, and remove the other. After a rollback, make the "
    "Subscription anew with Manual approval and a startingCSV.",
    reads=_READS,
)
CSV_MISSING = Code(
    "subscription-csv-missing",
    "A Subscription's CSV is gone, and OLM does not install it again",
    symptom="The Subscription stays UpgradePending or shows an unknown failure, and the operator is not running.",
    cause="The CSV was deleted. The status still records it, so OLM waits for it for ever.",
    remedy="Clears the recorded CSV, state and plan reference, and OLM installs the head of the channel.",
    risk="Someone may have deleted the CSV on purpose, and the head of the channel may be newer than what ran.",
    reads=_READS,
    writes=_WRITES,
)


def examine(sub: Subscription, snapshot: Snapshot, terms: Terms) -> Fault | None:
    if not sub.package:
        return None
    twins = [each for each in snapshot.list(Subscription, sub.namespace) if each.package == sub.package]
    if len(twins) > 1:
        return _twins(sub, twins, snapshot)
    installed = snapshot.get(CSVSummary, sub.namespace, sub.installed_csv)
    if installed and not _looks_wrong(sub, installed, snapshot):
        return None
    # Only now are whole CSVs and plans worth reading.
    whole = snapshot.get(CSV, sub.namespace, sub.installed_csv) if _csvs(sub, snapshot) else None
    return _bound(sub, whole, snapshot) if whole else _unbound(sub, snapshot)


def _csvs(sub: Subscription, snapshot: Snapshot) -> Sequence[CSV]:
    return snapshot.list(CSV, sub.namespace)


def _looks_wrong(sub: Subscription, installed: CSVSummary, snapshot: Snapshot) -> bool:
    """What can be told from summaries alone."""
    return bool(
        _is_foreign(installed, sub)
        or _strangers(sub, installed, snapshot)
        or sub.current_csv not in ("", installed.name)
        or (sub.generated_by is not None and not sub.plan)
    )


def _is_foreign(csv: CSVSummary, sub: Subscription) -> bool:
    return bool(csv.bundle.packages) and sub.package not in csv.bundle.packages


def _strangers(sub: Subscription, installed: CSVSummary, snapshot: Snapshot) -> list[CSVSummary]:
    """Other CSVs of the package that no upgrade links to the installed one."""
    csvs, subs = snapshot.list(CSVSummary, sub.namespace), snapshot.list(Subscription, sub.namespace)
    others = [
        each
        for each in csvs
        if each.name not in sub.recorded and sub.package in (each.bundle.packages or labelled_packages(each, subs))
    ]
    if not others:
        return []
    line = next(line for line in lines(csvs) if any(each.name == installed.name for each in line))
    return [each for each in others if each not in line]


def _twins(sub: Subscription, twins: list[Subscription], snapshot: Snapshot) -> Fault | None:
    if any(each.deleting for each in twins):
        return None
    fault = _ambiguous(
        sub,
        snapshot,
        f"Package {sub.package} has {len(twins)} Subscriptions here: {', '.join(each.name for each in twins)}.",
        [f"Subscription {each.name} records {each.installed_csv or 'no CSV'}" for each in twins],
        "Delete the Subscriptions that you do not want. That leaves the operator running.",
    )
    return replace(fault, involves=twins, cause=(sub.namespace, sub.package))


def _bound(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    csvs = _csvs(sub, snapshot)
    if any(each.going for each in csvs if each == installed or sub.package in each.bundle.packages):
        return None
    if _is_foreign(installed, sub):
        return _ambiguous(
            sub,
            snapshot,
            f"It is for package {sub.package}, but records {installed.name}, a CSV of another package.",
            [attribute(installed, snapshot).evidence],
            "Make the Subscription anew for the package that you want. That leaves the operator running.",
            [installed],
        )
    if strangers := _strangers(sub, installed, snapshot):
        return _unrelated(
            sub, [each for each in csvs if each.name in {installed.name, *(s.name for s in strangers)}], snapshot
        )
    if successors(installed, csvs):
        return None
    if sub.generated_by is not None and not sub.plan:
        return _origin_lost(sub, installed, snapshot)
    if sub.plan and sub.current_csv and all(each.name != sub.current_csv for each in csvs):
        return _upgrade_lost(sub, installed, snapshot)
    return None


def _upgrade_lost(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    plans = snapshot.list(InstallPlan, sub.namespace)
    # An upgrade that awaits approval is healthy. Binding again would make a new plan every run.
    if any(plan.name == sub.plan or (plan.under_way and sub.current_csv in plan.bundles) for plan in plans):
        return None
    if installed.phase == "Replacing":
        return _rolled_back(sub, installed, snapshot)
    fault = _fault(
        PLAN_LOST,
        sub,
        snapshot,
        f"It waits to upgrade to {sub.current_csv} through InstallPlan {sub.plan}, which is gone.",
        [f"CSV {installed.name} is installed", f"Neither CSV {sub.current_csv} nor InstallPlan {sub.plan} exists"],
        blocks=[],
    )
    return _with_binding(fault, sub, installed, plans, snapshot)


def _origin_lost(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    plans = snapshot.list(InstallPlan, sub.namespace)
    if all(plan.name != sub.generated_by for plan in plans):
        lost = f"InstallPlan {sub.generated_by}, which generated it,"
    elif snapshot.get(CSV, sub.namespace, sub.starting_csv) is None:
        lost = f"its starting CSV {sub.starting_csv}"
    else:
        return None
    if plan := latest_plan_for(installed.name, plans):
        advice, changes = f"Refer it to InstallPlan {plan.name}.", binding.refer(sub, plan, snapshot.now)
    else:
        advice, changes = f"Remove the {GENERATED_BY} annotation.", binding.forget_origin(sub)
    return _fault(
        PLAN_LOST,
        sub,
        snapshot,
        f"It has no plan reference and {lost} is gone, so OLM stalls the namespace.",
        [f"CSV {installed.name} is installed", f"It has the annotation {GENERATED_BY}: {sub.generated_by}"],
        advice=f"{advice} {_UPGRADES_RESUME}",
        changes=changes,
        involves=[installed, *_plans_of(sub, [installed], plans)],
    )


def _unbound(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    csvs = _csvs(sub, snapshot)
    members = [each for each in csvs if sub.package in attribute(each, snapshot).packages]
    if not members:
        return _csv_missing(sub, snapshot)
    if any(each.going for each in members):
        return None
    # Never bind to a CSV that another replaces.
    heads = [each for each in members if not successors(each, csvs)]
    if len(lines(members)) > 1 or len(heads) > 1:
        return _unrelated(sub, members, snapshot)
    if not heads:
        heirs = [heir for each in members for heir in successors(each, csvs)]
        return _unrelated(sub, list({*members, *heirs}), snapshot) if _all_succeeded(heirs, members) else None
    [csv] = heads
    if csv.phase == "Replacing":
        return _rolled_back(sub, csv, snapshot)
    if len(members) > 1 and csv.phase != "Succeeded":
        # The new CSV is held up while the old one is still there. Binding would free nothing.
        return None
    return _disputed(sub, csv, snapshot) or _rebind(sub, csv, snapshot)


def _all_succeeded(heirs: list[CSV], members: list[CSV]) -> bool:
    """False while a CSV of unknown package is still taking over, which is an upgrade or `csv-stuck`."""
    return all(each.phase == "Succeeded" for each in heirs if each not in members)


def _disputed(sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault | None:
    attribution = attribute(csv, snapshot)
    others = [each for each in snapshot.list(Subscription, sub.namespace) if each.name != sub.name]
    holders = [each for each in others if csv.name in each.recorded]
    if len(attribution.packages) == 1 and not holders:
        return None
    return _ambiguous(
        sub,
        snapshot,
        f"It records no installed CSV, and {csv.name} may belong to another Subscription.",
        [attribution.evidence, *(f"Subscription {each.name} records {csv.name}" for each in holders)],
        f"Find out which package {csv.name} is of, and make anew the Subscription that is wrong.",
        [csv],
    )


def _rebind(sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault:
    recorded = f"names {sub.installed_csv}, which is not installed" if sub.installed_csv else "is empty"
    fault = _fault(
        UNBOUND,
        sub,
        snapshot,
        f"It has lost track of its CSV {csv.name}, which stops every install and upgrade in the namespace.",
        [f"status.installedCSV {recorded}", attribute(csv, snapshot).evidence],
        involves=[csv],
    )
    try:
        plans = snapshot.list(InstallPlan, sub.namespace)
    except Unknown as gap:
        return replace(fault, unknown=gap, advice="Binding it needs the namespace's InstallPlans.")
    for name in sub.recorded:
        if is_older(csv, name, plans) is not False:
            return _rolled_back(sub, csv, snapshot, name)
    return _with_binding(fault, sub, csv, plans, snapshot)


def _with_binding(fault: Fault, sub: Subscription, csv: CSV, plans: Sequence[InstallPlan], snapshot: Snapshot) -> Fault:
    plan = latest_plan_for(csv.name, plans)
    dangling = all(each.name != sub.plan for each in plans)
    which = f"InstallPlan {plan.name} is the latest Complete plan that" if plan else "No Complete InstallPlan"
    return replace(
        fault,
        evidence=[*fault.evidence, f"{which} lists {csv.name}"],
        advice=f"Bind it to {csv.name}{f' and InstallPlan {plan.name}' if plan else ''}. {_UPGRADES_RESUME}",
        changes=binding.bind(sub, csv.name, plan, dangling, snapshot.now),
        involves=[csv, *_plans_of(sub, [csv], plans)],
    )


def _csv_missing(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    if not sub.recorded or any(each.name in sub.recorded for each in _csvs(sub, snapshot)):
        return None
    plans = snapshot.list(InstallPlan, sub.namespace)
    own = [plan for plan in plans if plan.name == sub.plan or plan.concerns(sub.package, sub.recorded)]
    # A plan that failed is the root cause, and is reported as such.
    if any(plan.under_way or (plan.name == sub.plan and plan.phase == "Failed") for plan in own):
        return None
    gone = sub.recorded[0]
    fault = _fault(
        CSV_MISSING,
        sub,
        snapshot,
        f"Its CSV {gone} is gone, and OLM will not install it again.",
        [f"No CSV of package {sub.package} is left", "No InstallPlan for it is under way"],
        involves=own,
        blocks=[],
    )
    if sub.starting_csv not in ("", gone):
        advice = f"Clearing its status would go back to its startingCSV {sub.starting_csv}. Remove that field first."
    elif untold := [each for each in _csvs(sub, snapshot) if not attribute(each, snapshot).packages]:
        advice = f"Make sure that {names(untold)} is not this operator, then make the Subscription anew."
    else:
        target = sub.starting_csv or "the head of its channel"
        advice = f"Clear its record of {gone}, so that OLM installs {target}."
        return replace(fault, advice=advice, changes=binding.unbind(sub, snapshot.now))
    return replace(fault, advice=advice)


def _rolled_back(sub: Subscription, csv: CSV, snapshot: Snapshot, recorded: str = "") -> Fault:
    if recorded:
        why = f"CSV {csv.name} is not known to be newer than {recorded}, which the Subscription records"
    else:
        why = f"CSV {csv.name} is Replacing, and the CSV that replaced it is gone"
    return _ambiguous(
        sub,
        snapshot,
        f"An upgrade from {csv.name} seems to have been deleted, and binding to {csv.name} would install it again.",
        [why, attribute(csv, snapshot).evidence],
        f"To stay on this version, make the Subscription and the CSV anew, with startingCSV {csv.name} and Manual "
        "approval. To try the upgrade again, delete both and subscribe again.",
        [csv],
    )


def _unrelated(sub: Subscription, csvs: Sequence[CSV], snapshot: Snapshot) -> Fault | None:
    if any(each.going for each in csvs):
        return None
    csvs = sorted(csvs, key=lambda each: each.name)
    return _ambiguous(
        sub,
        snapshot,
        f"Package {sub.package} has CSVs here that are not one line of upgrades: {names(csvs)}.",
        [f"CSV {each.name} is {each.phase or 'new'} and replaces {each.replaces or 'nothing'}" for each in csvs],
        "Delete the CSV that should not run. The next run binds the Subscription to the other.",
        csvs,
    )


def _plans_of(sub: Subscription, csvs: Sequence[CSV], plans: Sequence[InstallPlan]) -> list[InstallPlan]:
    return [plan for plan in plans if plan.concerns(sub.package, [*sub.recorded, *(each.name for each in csvs)])]


def _ambiguous(
    sub: Subscription, snapshot: Snapshot, summary: str, evidence: list[str], advice: str, csvs: Sequence[CSV] = ()
) -> Fault:
    fault = _fault(AMBIGUOUS, sub, snapshot, summary, evidence, advice=advice, involves=csvs)
    return replace(fault, explains=[*fault.explains, *(symptoms.csv(sub.namespace, each.name) for each in csvs)])


def _fault(
    code: Code, sub: Subscription, snapshot: Snapshot, summary: str, evidence: list[str], **details: Any
) -> Fault:
    defaults: dict[str, Any] = {
        "advice": "",
        "blocks": snapshot.list(Subscription, sub.namespace),
        "explains": [symptoms.resolution(sub.namespace)],
        "next_steps": [kubectl.show(sub), kubectl.listing(CSV.KIND, sub.namespace)],
    }
    return Fault(code, sub, summary, evidence, **(defaults | details))


CHECKS = (Check((UNBOUND, PLAN_LOST, AMBIGUOUS, CSV_MISSING), (Subscription,), examine),)
