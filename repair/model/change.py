"""One step of a repair, as data."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from repair.model.fields import Json, plain
from repair.model.masking import masked
from repair.model.resource import Namespace, Resource
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot

_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,15}Z")


class Wait(NamedTuple):
    """What has to be so after a step, before the next one is sent."""

    #: Completes "Waiting until ...".
    until: str
    is_over: Callable[[Snapshot], bool]
    #: If not, the next step is only better after it, and is sent anyway once the controller has had its time.
    required: bool = True


@dataclass(frozen=True)
class Change:
    """For a patch, `before` and `after` are merge patches. For a delete, `before` is the whole object, masked."""

    verb: Literal["patch", "delete"]
    api_version: str
    kind: str
    namespace: str | None
    name: str
    uid: str | None
    subresource: str | None
    before: Json
    after: Json | None
    target: Resource = field(repr=False, compare=False)
    #: The state that it aims at, including the values that the object has already.
    aim: str = field(default="", repr=False, compare=False)
    #: For people, where the difference between `before` and `after` would not tell them what it does.
    description: str = field(default="", repr=False, compare=False)
    waits: tuple[Wait, ...] = field(default=(), repr=False, compare=False)
    #: For a delete: what becomes of the objects that the target owns.
    propagation: Literal["Background", "Orphan"] = field(default="Background", repr=False, compare=False)
    #: It only stops the pods that a later delete would otherwise orphan. Whoever agrees to that delete agrees to it.
    prepares_delete: bool = field(default=False, repr=False, compare=False)

    @property
    def identity(self) -> tuple[str | None, ...]:
        """The same for the same step, whenever and from whichever version of the object it was worked out."""
        return (self.verb, self.kind, self.namespace, self.name, self.uid, self.subresource, self.aim)


def without_times(value: object) -> str:
    """For comparing: a value such as a lock's release time differs with each scan."""
    return _TIME.sub("", json.dumps(value, sort_keys=True))


def _address(target: Resource) -> tuple[str, str, str | None, str, str | None]:
    return (target.KIND.api_version, target.KIND.name, target.namespace or None, target.name, target.uid or None)


def patch(target: Resource, path: str, old: Json, new: Json) -> Change:
    """The smallest patch that gives the fields at a dotted `path` their `new` values. None removes one."""
    after: Json = {key: value for key, value in new.items() if old.get(key) != value}
    before: Json = {key: old.get(key) for key in after}
    for key, value in after.items():
        # A merge patch would keep the old value's other keys, and putting `before` back would keep the new one's.
        if isinstance(value, dict) and isinstance(before[key], dict):
            after[key] = dict.fromkeys(before[key]) | value
            before[key] = dict.fromkeys(value) | before[key]
    for step in reversed(path.split(".")):
        before, after = {step: before}, {step: after}
    subresource = "status" if path == "status" else None
    aim = without_times([path, plain(new)])
    return Change("patch", *_address(target), subresource, plain(before), plain(after), target, aim)


def delete(target: Resource, propagation: Literal["Background", "Orphan"] = "Background") -> Change:
    assert target.manifest, f"{target} is not kept whole, so it could not be created again"
    # The items of a list come without these two.
    before = masked(plain(target.manifest | {"apiVersion": target.KIND.api_version, "kind": target.KIND.name}))
    return Change("delete", *_address(target), None, before, None, target, propagation=propagation)


@dataclass(frozen=True)
class RewriteAll(Change):
    """An empty patch on every object of a kind, which makes the API server store each in the storage version."""

    @classmethod
    def of(cls, view: type[Resource], description: str) -> "RewriteAll":
        every = view({"metadata": {"name": "*"}})
        return cls("patch", *_address(every), None, {}, {}, every, description=description)


def why_excluded(each: Resource, scope: Scope, namespace_of: Callable[[str], Namespace | None]) -> str:
    """Why a `RewriteAll` may not write this object. Empty if it may."""
    if each.namespace and each.namespace not in scope:
        return "is in an excluded namespace"
    has_opted_out = each.opted_out or (each.namespace and (found := namespace_of(each.namespace)) and found.opted_out)
    return "has opted out" if has_opted_out else ""


def satisfies(value: Any, merge_patch: Any) -> bool:
    """Whether applying the merge patch would change nothing."""
    if not isinstance(merge_patch, dict):
        return bool(value == merge_patch)
    fields = value if isinstance(value, dict) else {}
    return all(satisfies(fields.get(key), part) for key, part in merge_patch.items())
