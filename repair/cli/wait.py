"""`olm-repair wait NAME -n NAMESPACE`: a gate for a pipeline. It only reads."""

import json
import sys
from datetime import timedelta
from functools import partial
from typing import Annotated

from pydantic import AfterValidator

from repair.cli import reporting, streams
from repair.cli.command import Command
from repair.cli.console import Console
from repair.cli.flags import Flag
from repair.cli.options import Options, target_of
from repair.model.report import Report
from repair.model.times import brief
from repair.olm.semantic_versions import checked_version
from repair.output import text, views
from repair.settings import Duration


class WaitOptions(Options):
    operator_version: Annotated[
        Annotated[str, AfterValidator(checked_version)] | None, Flag("VERSION", "the spec.version that has to run")
    ] = None
    stable_for: Annotated[Duration, Flag("DURATION", "how long it has to stay healthy (default: 0s)")] = timedelta(0)


def main(words: list[str], options: WaitOptions) -> int:
    target = target_of("wait", words, options)
    from repair.cli import online
    from repair.engine.access import Connection
    from repair.engine.waiting import one_is_healthy, wait_for

    goal, unmet = partial(one_is_healthy, target, options.operator_version or ""), None

    def work(to: Connection) -> Report:
        nonlocal unmet
        sight = wait_for(goal, to, options, options.stable_for)
        unmet = sight.unmet
        return sight.report

    console = Console(options.log_format, asks=False)
    if options.stable_for >= options.timeout:
        console.warn(f"It cannot pass: --stable-for is not shorter than --timeout, which is {brief(options.timeout)}")
    report = online.session(options, console, work)
    timed_out = bool(unmet) and not console.stopped()
    if unmet is None:
        unmet = "the cluster was not reached"
    verdict = _verdict(report, unmet, f"Timed out after {brief(options.timeout)}" if timed_out else "Stopped", options)
    if options.output == "text":
        sys.stdout.write(text.waited(report, verdict, not unmet, streams.pen(sys.stdout), streams.width()))
    elif options.output == "json":
        sys.stdout.write(json.dumps(report.to_dict() | {"unmet": unmet or None}, indent=2) + "\n")
    else:
        reporting.show(report, views.OPERATORS, options)
    if options.output != "text":
        (console.error if unmet else console.info)(verdict)
    return 3 if timed_out else 1 if unmet else 0


def _verdict(report: Report, unmet: str, ending: str, options: WaitOptions) -> str:
    operator = report.operators[0] if len(report.operators) == 1 else None
    version = operator and operator.version
    if unmet:
        installed = f"Version {version} is installed." if version else "No version is known to be installed."
        return f"{ending}: {unmet}{'' if unmet.endswith('.') else '.'} {installed}"
    stayed = f", and has stayed so for {brief(options.stable_for)}" if options.stable_for else ""
    return f"{operator and operator.name} is healthy{f' at version {version}' if version else ''}{stayed}."


COMMAND = Command(
    "wait NAME -n NS",
    "wait until one operator is healthy; only reads",
    main,
    {"namespace", "min_age", "lease_ttl"},
    options=WaitOptions,
    defaults={"timeout": "10m"},
    fixed={"dry_run": "client"},
)
