"""A scan and its repairs, as the command and the library make them."""

from repair.checks.check import Check
from repair.engine import policy
from repair.engine.access import Access, Connection
from repair.engine.case import Case
from repair.engine.executor import execute
from repair.engine.hops import follow_hops
from repair.engine.scanning.plans import waiting_plans
from repair.engine.scanning.scan import Results
from repair.model.olm.subscription import Subscription
from repair.model.report import Outcome, Reason, Report, run_error
from repair.model.snapshot import Unknown
from repair.settings import Settings


def run(to: Connection, settings: Settings) -> Report:
    with Access(to, settings) as access:
        results = access.scan.everything()
        execute(results, access)
        follow_hops(results, access)
        # It comes last, so that a large bundle takes no time from a repair.
        return access.scan.report(results, waiting_plans(access.scan, results.operators))


def run_on_subscription(check: Check, name: str, to: Connection, settings: Settings) -> Report:
    """The one repair that a command such as `rollback` stands for. Unless it is made or declined, that is an error."""
    command, [namespace] = check.codes[0].name, settings.namespace
    named = Subscription({"metadata": {"name": name, "namespace": namespace}})
    with Access(to, settings.model_copy(update={"repair": (command,)}), commanded=True, by_name=True) as access:
        [found] = access.scan.examine([(check, named)])
        results = Results([found] if isinstance(found, Case) else [])
        policy.choose(results.cases, access.settings)
        execute(results, access)
        if isinstance(found, Unknown):
            access.errors.append(run_error(f"{named}: {command} has to know more: {found.reason}", command, namespace))
        elif found is None:
            if not (sub := access.scan.snapshot.get(Subscription, namespace, name)) or sub.deleting:
                access.errors.append(run_error(f"{named} does not exist, or is terminating", command, namespace, 404))
        elif found.outcome in (Outcome.REPORTED, Outcome.SKIPPED) and found.reason is not Reason.DECLINED:
            why = found.summary if found.refusal else f"{command} was not finished ({found.reason})."
            access.errors.append(run_error(f"{named}: {why}", command, namespace))
        return access.scan.report(results)
