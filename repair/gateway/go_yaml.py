"""Reads YAML as kubectl does, where PyYAML would refuse it or give another type."""

import json
import re
from contextlib import suppress
from typing import Any

import yaml

_TAG = "tag:yaml.org,2002:"
#: libyaml takes tabs as Go does. Its composer is left out, since deep nesting makes that one kill the process.
_BASES: Any = (yaml.composer.Composer, yaml.CSafeLoader) if yaml.__with_libyaml__ else (yaml.SafeLoader,)


class _Loader(*_BASES):  # type: ignore[misc]
    """Words such as `2024-01-01`, `12:30` and `=` stay text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in each if tag.removeprefix(_TAG) in ("bool", "null", "merge")]
        for first, each in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, data: bytes | str) -> None:
        for base in _BASES:
            base.__init__(self, *([] if base is yaml.composer.Composer else [data]))


_Loader.add_implicit_resolver(f"{_TAG}int", re.compile(r"-?(0|[1-9][0-9]*)$"), list("-0123456789"))
_Loader.add_implicit_resolver(f"{_TAG}float", re.compile(r"-?[0-9]+\.[0-9]+$"), list("-0123456789"))


def first_document(data: bytes | str) -> Any:
    """Raises `yaml.YAMLError`, `ValueError` or `RecursionError`."""
    # libyaml refuses the pairs of escapes that JSON has for an emoji.
    with suppress(ValueError):
        return json.loads(data)
    loader = _Loader(data)
    return loader.get_data() if loader.check_data() else None
