"""A command for a person to run. It stays a value until the report is made, which knows the cluster to aim it at."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple


class Command(NamedTuple):
    words: Sequence[str]

    def line(self, cluster_flags: Sequence[str]) -> str:
        """Quoted for a POSIX shell. After `--`, a flag would be read as a name."""
        end = [*self.words, "--"].index("--")
        return shlex.join([*self.words[:end], *cluster_flags, *self.words[end:]])


class Hint(NamedTuple):
    """The end of a piece of advice, with its commands."""

    #: Goes before ", run ...", as in "To remove the entry".
    purpose: str
    commands: Sequence[Command]

    def sentence(self, cluster_flags: Sequence[str]) -> str:
        return f"{self.purpose}, run `{' && '.join(each.line(cluster_flags) for each in self.commands)}`."


def olm_repair(*words: str) -> Command:
    return Command(("olm-repair", *words))
