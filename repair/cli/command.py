"""What a command declares. A flag that it does not declare is refused, so none is silently ignored."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from repair.cli.flags import COMMON, Flag
from repair.cli.options import Options


@dataclass(frozen=True)
class Command:
    #: Its name and its words, such as `apply FILE`. Empty for olm-repair by itself.
    usage: str
    about: str
    #: Takes the words after the name and an instance of `options`, and returns the exit status.
    main: Callable[[list[str], Any], int]
    #: The shared flags that it obeys, besides the `COMMON` ones.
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
    def own(self) -> dict[str, Flag]:
        fields = self.options.model_fields.items()
        return {name: each for name, info in fields for each in info.metadata if isinstance(each, Flag)}

    @property
    def accepted(self) -> set[str]:
        return {*COMMON, *self.takes, *self.own, *self.fixed}
