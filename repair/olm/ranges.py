"""Ranges of versions as OLM v0 and opm read them, with github.com/blang/semver."""

import re
from collections.abc import Callable
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

from semver import Version

Compare = Callable[[Version, Version], bool]
#: A version has to pass all the comparisons of any one alternative.
Range = list[list[tuple[Compare, Version]]]

_OPERATORS: dict[str, Compare] = {"": eq, "=": eq, "==": eq, "!": ne, "!=": ne, ">": gt, ">=": ge, "<": lt, "<=": le}
#: What each operator means before `1.2.x`. Bound 0 is 1.2.0, and bound 1 is 1.3.0. Any other sign means `=1.2.0`.
_WITH_WILDCARD: dict[Compare | None, list[tuple[Compare, int]]] = {
    gt: [(ge, 1)],
    ge: [(ge, 0)],
    lt: [(lt, 0)],
    le: [(lt, 1)],
    eq: [(ge, 0), (lt, 1)],
    ne: [(lt, 0), (ge, 1)],
    None: [(eq, 0)],
}


@lru_cache(maxsize=4096)
def parse_range(text: str) -> Range:
    """Raises `ValueError` where opm would, as for `v1.0.0`, `1.0`, a comma, `~`, `^` and `*`."""
    # The library drops a word of one character.
    words = [word for word in re.sub("(?<=[<>=]) +", "", text).split(" ") if len(word) > 1]
    try:
        return [
            [comparison for word in alternative.split(" ") for comparison in _comparisons(word)]
            for alternative in " ".join(words).split(" || ")
        ]
    except (ValueError, LookupError):
        raise ValueError(f"{text[:80]!r} is not a range of versions, like '>=1.0.0 <2.0.0'") from None


def contains(versions: Range, version: Version) -> bool:
    return any(all(compare(version, bound) for compare, bound in each) for each in versions)


def _comparisons(word: str) -> list[tuple[Compare, Version]]:
    sign, version = re.split("(?=[0-9])", word, maxsplit=1)
    if "x" not in word:
        return [(_OPERATORS[sign], Version.parse(version))]
    lowest = Version.parse(version.replace(".x.x", ".x", 1).replace(".x", ".0", 1), optional_minor_and_patch=True)
    bounds = [lowest]
    if version.endswith(".x") and version.count(".") < 3:
        # So `1.x.x` means `1.0.x`.
        bounds.append(lowest.bump_major() if version.count(".") == 1 else lowest.bump_minor())
    return [(compare, bounds[index]) for compare, index in _WITH_WILDCARD[_OPERATORS.get(sign)]]
