"""Takes credentials out of whatever is shown: the report, the log and Events. Nothing that is sent is masked."""

import json
import re
from contextlib import suppress
from typing import Any

MASK = "***"
#: The lists in a pod's spec where people put passwords.
_INPUTS = frozenset({"env", "command", "args", "httpHeaders"})
_CREDENTIALS = re.compile(
    r"""://(?:
        [^\s"/:\[]{0,256} : (?![0-9]+(?:[/?\#,]|\.\.\.|$))  # a user, and what follows is no port
        (?: (?:(?!://)[^\s"]){0,8192} (?=@(?!sha256:))  # a password, which can be a cloud's token of kilobytes
          | [^\s"/@]+ (?=\.\.\.$|\.\.\.\s) )  # one that a controller has cut off
      | [^\s"/:@]++ (?=@(?!sha256:))  # a token
    )""",
    re.VERBOSE,
)


def masked_text(text: str) -> str:
    """Without the `user:password` of any URL."""
    return _CREDENTIALS.sub(f"://{MASK}", text) if "://" in text else text


def masked(value: Any) -> Any:
    """A copy of JSON data without what is handed to a container, and with `masked_text` for all text."""
    if isinstance(value, dict):
        return {
            key: list(map(_masked_input, each)) if key in _INPUTS and isinstance(each, list) else masked(each)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [masked(each) for each in value]
    if not isinstance(value, str):
        return value
    # Whole objects are also kept as text, as in kubectl's last-applied annotation and in a plan's steps.
    if "{" in value and any(f'"{key}"' in value for key in _INPUTS):
        with suppress(ValueError, RecursionError):
            return json.dumps(masked(json.loads(value)), separators=(",", ":"))
    return masked_text(value)


def _masked_input(entry: Any) -> Any:
    if isinstance(entry, dict) and entry.get("value"):
        entry = entry | {"value": MASK}
    return MASK if isinstance(entry, str) else masked(entry)
