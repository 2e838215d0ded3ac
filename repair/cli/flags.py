"""The flags that several commands share. Each is named as its setting is, such as `min_age` for --min-age."""

from typing import Any


class Flag:
    """How the command line takes a setting. With no `value`, it is a switch. The keywords are argparse's."""

    def __init__(self, value: str, meaning: str, *, short: str = "", **how: Any) -> None:
        self.value, self.short = value, short
        self.how: dict[str, Any] = {"help": meaning} | ({"metavar": value} if value else {"action": "store_true"}) | how


SHARED = {
    "what to look at": {
        "namespace": Flag("NS", "only these namespaces (default: all)", short="-n", action="append"),
        "exclude_namespace": Flag("GLOB", "leave these namespaces alone", action="append"),
        "checks": Flag("CODES", "only these codes, or globs such as 'lock-*'", action="append"),
        "skip_checks": Flag("CODES", "do not look for these", action="append"),
        "openshift_version": Flag("X.Y", "find what blocks an upgrade to this version"),
    },
    "what to change": {
        "dry_run": Flag("server", "change nothing; server also tries each write", nargs="?", const="client"),
        "yes": Flag("", "do not ask", short="-y"),
        "repair": Flag("CODES", "what to repair: exact codes, default or none", action="append"),
        "only": Flag("KIND/NAME", "repair just this object's finding", action="append"),
        "hold_upgrades": Flag("", "skip a repair that would start an upgrade"),
        "accept": Flag("CODE@VERSION", "go ahead despite this blocker of this version", action="append"),
        "lease_ttl": Flag("DURATION", "when an idle lease is abandoned (default: 24h)"),
        "protect_lock": Flag("GLOB", "namespace/name of locks never to touch", action="append"),
        "olm_v1_namespace": Flag("NS", "where OLM v1 runs (default: the usual two)", action="append"),
        "max_changes": Flag("N", "the most repairs in one run (default: 20)"),
    },
    "time": {
        "min_age": Flag("DURATION", "leave younger faults to OLM (default: 5m)"),
        "timeout": Flag("DURATION", "for the whole run (default: {timeout})"),
    },
    "output": {
        "output": Flag("FORMAT", "text (default), table, markdown or json", short="-o"),
        "log_format": Flag("FORMAT", "the log on stderr: text (default), json or none"),
        "fail_on": Flag("LIST", "exit 3 on any of: findings, waiting, unchecked", action="append"),
        "fail_on_findings": Flag("", "the same as --fail-on=findings"),
        "pushgateway": Flag("URL", "push the run's metrics there"),
    },
    "where to read": {
        "kubeconfig": Flag("FILE", "default: as kubectl, or the pod's account"),
        "context": Flag("NAME", "default: the current context"),
        "contexts": Flag("GLOB", "many clusters; nothing is repaired", action="append"),
        "as": Flag("USER", "act as this user or service account"),
        "as_group": Flag("GROUP", "with --as: act as a member of this group", action="append"),
        "from": Flag("PATH", "saved files: a file, folder, archive or -", action="extend", nargs="+"),
        "now": Flag("TIME", "with --from: the time that ages run to"),
    },
}

EVERY = frozenset(name for group in SHARED.values() for name in group)
#: Every command takes these, so that an alias or a wrapper can always add them.
COMMON = frozenset({"kubeconfig", "context", "as", "as_group", "timeout", "log_format", "output", "dry_run", "yes"})
SCOPE = frozenset({"namespace", "exclude_namespace"})
CHECKS = frozenset({"checks", "skip_checks", "openshift_version", "min_age", "lease_ttl"})
#: What limits the writes of a run.
LIMITS = frozenset({"repair", "only", "max_changes", "hold_upgrades", "accept", "protect_lock", "olm_v1_namespace"})
GATES = frozenset({"fail_on", "fail_on_findings"})
FILES = frozenset({"from", "now"})
