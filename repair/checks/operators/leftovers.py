"""Operators that were removed, and that OLM still lists."""

from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.command import Command, Hint
from repair.model.olm import package_label
from repair.model.olm.csv import CSV
from repair.model.olm.operator import OperatorObject, OperatorSummary
from repair.model.olm.subscription import Subscription
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot
from repair.model.words import some
from repair.olm.indexes import memoized
from repair.olm.named_objects import is_terminating

#: A name this long may have lost the end of its namespace.
_CUT = 62

LEFTOVER = Code(
    "operator-leftover",
    "A removed operator is still listed",
    symptom="`kubectl get operators` shows an operator that was uninstalled. If you delete it, it comes back.",
    cause="OLM recreates the Operator object while anything, such as a CRD, has the label "
    "operators.coreos.com/PACKAGE.NAMESPACE.",
    remedy="It does no harm. The finding's commands remove the label and the Operator object.",
    reads=may("list", OperatorObject, Subscription, CSV) + may("get", OperatorObject),
    notice=True,
)


def examine(summary: OperatorSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    package, _, suffix = summary.name.rpartition(".")
    home = suffix if package and len(summary.name) < _CUT else ""
    # One whose namespace cannot be told concerns only a run over all of them.
    in_scope = home in settings.scope if home else settings.scope == Scope()
    is_old = in_scope and not is_young(summary.changed, snapshot, settings)
    # An uninstall that has not finished may need the operator back.
    if not is_old or summary.label in _labels(home, snapshot) or is_terminating(home, snapshot):
        return None
    operator = snapshot.get(OperatorObject, None, summary.name)
    if operator is None or not operator.has_status or operator.is_installed:
        return None
    label = operator.label
    removed = "Its operator was removed, but OLM still lists it"
    commands, advice = [kubectl.command("delete", operator.KIND, "", operator.name)], ""
    if operator.components:
        kinds = ",".join(operator.kinds)
        commands.insert(
            0, Command(["kubectl", "label", "--all-namespaces", f"--selector={label}", "--", kinds, f"{label}-"])
        )
        removed += f", because of the label on {some(operator.components)}"
        advice = (
            "Removing the entry deletes none of what is left. Deleting a CRD would delete all its objects, also "
            "those of another copy of the operator."
        )
    left = [f"{each} is left, and has that label" for each in operator.components[:50]]
    return Fault(
        LEFTOVER,
        operator,
        f"{removed}.",
        [f"No Subscription or CSV has the label {label}", *left],
        advice,
        hints=[Hint("To remove the entry", commands)],
        dated=False,
        state=None,
        home=home,
    )


@memoized
def _labels(namespace: str, snapshot: Snapshot) -> set[str]:
    """Those of the operators that are installed there, or anywhere. OLM may not have put them on the objects yet."""
    # Saved files may lack these lists. OLM's own list of the components then decides.
    subs = snapshot.seen(Subscription, namespace, optional=not snapshot.live)
    csvs = snapshot.seen(CSV, namespace, optional=not snapshot.live)
    return {
        *(label for each in (*subs, *csvs) for label in each.labels),
        *(package_label(sub.package, sub.namespace) for sub in subs),
        *(package_label(package, csv.namespace) for csv in csvs for package in csv.bundle.packages),
    }
