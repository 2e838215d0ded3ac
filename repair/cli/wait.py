"""`olm-repair wait NAME -n NAMESPACE`: a gate for a pipeline. It only reads."""

from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator

from repair.cli import reporting, sources
from repair.cli.console import Console
from repair.cli.options import OWN, Options, target_of
from repair.cli.subcommand import Subcommand
from repair.engine.scanning.source import Aborted
from repair.model.report import Report, Waited
from repair.model.times import brief
from repair.olm.semantic_versions import checked_version
from repair.output import views
from repair.settings import Duration, Flag


class WaitOptions(Options):
    operator_version: Annotated[
        Annotated[str, AfterValidator(checked_version)] | None, Flag(OWN, "VERSION", "the spec.version that has to run")
    ] = None
    stable_for: Annotated[Duration, Flag(OWN, "DURATION", "how long it has to stay healthy")] = timedelta(0)


def main(words: list[str], options: WaitOptions, console: Console) -> int:
    target = target_of("wait", words, options)
    from repair.engine.waiting import OperatorGoal, wait_for

    if options.stable_for >= options.timeout:
        console.warn(f"It cannot pass: --stable-for is not shorter than --timeout, which is {brief(options.timeout)}")
    goal = OperatorGoal(target, options.operator_version or "", options)
    ending, status = f"Timed out after {brief(options.timeout)}", 3
    try:
        with sources.cluster(options, console) as to:
            poll = wait_for(goal, to, options, options.stable_for)
        report, unmet = poll.report, poll.unmet
        if poll.is_final:
            ending = f"Version {goal.version} cannot be reached"
        elif to.budget.stopped:
            ending, status = "Stopped", 1
    except Aborted as aborted:
        report, unmet, ending, status = aborted.report, "the cluster was not reached", "Stopped", 1
    verdict = _verdict(report, unmet, ending, options)
    reporting.finish(Waited(**vars(report), unmet=unmet or None, verdict=verdict), views.WAIT, options, console)
    if options.output in ("json", "markdown"):
        (console.error if unmet else console.info)(verdict)
    return status if unmet else 0


def _verdict(report: Report, unmet: str, ending: str, options: WaitOptions) -> str:
    operator = report.operators[0] if len(report.operators) == 1 else None
    version = operator and operator.version
    if unmet:
        installed = f"Version {version} is installed" if version else "No version is known to be installed"
        return f"{ending}. {installed}. Cause: {unmet}"
    stayed = f", and has stayed so for {brief(options.stable_for)}" if options.stable_for else ""
    return f"{operator and operator.name} is healthy{f' at version {version}' if version else ''}{stayed}."


COMMAND = Subcommand(
    "wait NAME -n NS",
    "wait until one operator is healthy; only reads",
    main,
    {"namespace", "min_age", "lease_ttl", "accept"},
    options=WaitOptions,
    defaults={"timeout": "10m"},
    fixed={"dry_run": "client"},
)
