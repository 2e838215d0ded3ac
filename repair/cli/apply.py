"""`olm-repair apply FILE`: makes the repairs that are planned in a reviewed report."""

from pathlib import Path

from repair.bad_input import BadInput, blaming, standard_input
from repair.cli import reporting, sources
from repair.cli.console import Console
from repair.cli.options import Options
from repair.cli.subcommand import LIMITS, SCOPE, Subcommand
from repair.model.urls import normalized
from repair.output import views
from repair.registry import CODES
from repair.settings import may_repair


def main(words: list[str], options: Options, console: Console) -> int:
    if len(words) != 1:
        raise BadInput("apply takes one file: the report of olm-repair --dry-run -o json")
    [path] = words
    if "none" in options.repair:
        raise BadInput("apply makes repairs, so it cannot go with --repair none")
    from repair.engine.reviewed import ReviewedPlan, apply

    with blaming(path):
        plan = ReviewedPlan.read(standard_input().read() if path == "-" else Path(path).read_bytes())
    left_out = {each.code for each in plan.planned if not may_repair(options, CODES[each.code])}
    if left_out and "repair" in options.model_fields_set:
        raise BadInput(f"{path} plans {', '.join(sorted(left_out))}, which --repair leaves out")
    allowed: dict[str, object] = {"repair": (*options.repair, *(each.code for each in plan.planned))}
    if "max_changes" not in options.model_fields_set:
        allowed["max_changes"] = len(plan.planned)
    options = options.model_copy(update=allowed)

    with sources.cluster(options, console) as to:
        if plan.cluster is not None and normalized(plan.cluster) != normalized(to.transport.server):
            raise BadInput(f"{path} was made for the server {plan.cluster}, and this one is {to.transport.server}")
        report = apply(plan, to, options)
    return reporting.finish(report, views.FINDINGS, options, console)


COMMAND = Subcommand(
    "apply FILE",
    "make the repairs of a reviewed `--dry-run -o json`",
    main,
    SCOPE | LIMITS | {"checks", "skip_checks", "openshift_version", "min_age", "lease_ttl", "fail_on"},
)
