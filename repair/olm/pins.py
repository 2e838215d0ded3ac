"""How far an operator may be upgraded: the value of a Subscription's annotation, or of `approve --to`."""

import re
from dataclasses import dataclass

from repair.model.olm.subscription import Subscription
from repair.olm.semantic_versions import checked_version, is_newer, parse_version

APPROVE_UP_TO = "olm-repair/approve-up-to"
_RANGE = re.compile(r"v?((?:(?:0|[1-9][0-9]{0,8})\.){1,2}x)|(latest)")


@dataclass(frozen=True)
class Limit:
    """An upper limit for a CSV's `spec.version`: `2.4.1`, `2.4.x`, `2.x` or `latest`."""

    text: str
    #: The numbers before a range's `x`. `latest` has none. None for one exact version.
    series: tuple[int, ...] | None = None

    @classmethod
    def parse(cls, text: str) -> "Limit":
        """Raises `ValueError`."""
        if found := _RANGE.fullmatch(text.strip()):
            text = found[1] or found[2]
            return cls(text, tuple(map(int, text.split(".")[:-1])))
        try:
            return cls(checked_version(text.strip()))
        except ValueError:
            raise ValueError(f"{text!r} is not a version limit; write it like 2.4.1, 2.4.x, 2.x or latest") from None

    def __str__(self) -> str:
        return self.text

    @property
    def is_exact(self) -> bool:
        return self.series is None

    def allows(self, version: str) -> bool:
        """Whether the version is at most the limit. Two builds of one version have no order, so neither is."""
        return self._compare(version) in (-1, 0)

    def matches(self, version: str) -> bool:
        """Whether it is that very version, or inside the range."""
        return self._compare(version) == 0

    def is_passed_by(self, version: str) -> bool:
        return self._compare(version) == 1

    def holds_at(self, running: str, offered: str) -> bool:
        """Whether an operator is at its pin, and so stays at `running` although OLM offers a later version."""
        if self.matches(running):
            return self.is_exact or self.is_passed_by(offered)
        return self.is_passed_by(running)

    def _compare(self, version: str) -> int | None:
        """-1 for a version below the limit, 0 at it, and 1 past it. None if they have no order."""
        if not (parsed := parse_version(version)):
            return None
        if self.series is not None:
            # By the numbers alone: 2.5.0-rc.1 sorts before 2.5.0, and yet is no part of 2.4.x.
            start = parsed.to_tuple()[: len(self.series)]
            return (start > self.series) - (start < self.series)
        if version.removeprefix("v") == self.text:
            return 0
        return is_newer(version, self.text) - is_newer(self.text, version) or None


def pin_of(sub: Subscription) -> Limit | None:
    """None if it has no such annotation, or a bad value in it."""
    try:
        return Limit.parse(sub.annotations.get(APPROVE_UP_TO, ""))
    except ValueError:
        return None
