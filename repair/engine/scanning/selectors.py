"""A few label selectors that between them select the pods of many workloads. Pure."""

from collections import Counter
from collections.abc import Iterable

Labels = tuple[tuple[str, str], ...]

#: So many of the longest values still fit into the 8 KiB that proxies allow a URL.
_VALUES = 100
_MOST_KEYS = 16


def covering(wanted: Iterable[Labels]) -> list[str]:
    """Each object with one of these sets of labels matches a selector. Others may match too."""
    left, selectors = [dict(each) for each in dict.fromkeys(wanted)], []
    for _ in range(_MOST_KEYS):
        [(key, _)] = Counter(key for labels in left for key in labels).most_common(1)
        values = sorted({labels[key] for labels in left if key in labels})
        selectors += [f"{key} in ({','.join(values[n : n + _VALUES])})" for n in range(0, len(values), _VALUES)]
        left = [labels for labels in left if key not in labels]
        if not left:
            return selectors
    # One list of everything, rather than a request for each workload.
    return [""]
