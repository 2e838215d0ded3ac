"""`olm-repair preflight [SUBSCRIPTION]`: whether each plan that awaits approval would fail. It only reads."""

from repair.cli import flags, reporting, scan
from repair.cli.command import Command
from repair.cli.options import Options, UsageError
from repair.engine.scanning.plans import PreflightSettings
from repair.model.gates import Gate
from repair.output import views


class PreflightOptions(PreflightSettings, Options):
    pass


def main(words: list[str], options: PreflightOptions) -> int:
    if len(words) > 1 or "" in words:
        raise UsageError("preflight takes the name of one Subscription, or none: preflight [SUBSCRIPTION] [-n NS]")
    options = options.model_copy(update={"subscription": words[0] if words else None})
    return reporting.run(options, lambda console: scan.look(options, console), views.PLANS, Gate.stops_approval)


COMMAND = Command(
    "preflight [NAME]",
    "whether a plan that awaits approval would fail",
    main,
    flags.SCOPE | flags.FILES | flags.GATES | {"contexts"},
    options=PreflightOptions,
    fixed={"dry_run": "client"},
)
