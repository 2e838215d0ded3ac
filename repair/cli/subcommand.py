"""What a command declares. A flag that it does not declare is refused, so none is silently ignored."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from repair.cli.console import Console
from repair.cli.options import Options
from repair.settings import Flag


def flags_of(options: type[Options]) -> dict[str, Flag]:
    """By the names of their settings, such as `min_age` for --min-age."""
    fields = options.model_fields.items()
    return {info.alias or name: each for name, info in fields for each in info.metadata if isinstance(each, Flag)}


EVERY = frozenset(flags_of(Options))
#: Every command takes these, so that an alias or a wrapper can always add them.
_COMMON = {"kubeconfig", "context", "as", "as_group", "timeout", "log_format", "output", "dry_run", "yes"}
SCOPE = {"namespace", "exclude_namespace"}
#: What limits the writes of a run.
LIMITS = {"repair", "only", "max_changes", "hold_upgrades", "accept", "protect_lock", "olm_v1_namespace"}
FILES = {"from", "now"}


@dataclass(frozen=True)
class Subcommand:
    #: Its name and its words, such as `apply FILE`. Empty for olm-repair by itself.
    usage: str
    about: str
    #: Takes the words after the name and an instance of `options`, and returns the exit status.
    main: Callable[[list[str], Any, Console], int]
    #: The flags of `Options` that it obeys, besides the common ones.
    takes: Set[str] = frozenset()
    #: A subclass adds a flag of the command's own with a field that is annotated with a `Flag`.
    options: type[Options] = Options
    #: In place of the usual default, such as `{"timeout": "30m"}`.
    defaults: Mapping[str, str] = field(default_factory=dict)
    #: Settings that have only one value here. The flag is refused with any other.
    fixed: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.usage.partition(" ")[0]

    @property
    def accepted(self) -> set[str]:
        return {*_COMMON, *self.takes, *self.fixed, *flags_of(self.options).keys() - EVERY}
