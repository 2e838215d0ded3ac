"""The kubectl commands that a report gives."""

import json
import re
from urllib.parse import urlencode

from repair.model.change import Change
from repair.model.command import Command
from repair.model.fields import Json
from repair.model.resource import Kind, Resource


def command(verb: str, kind: Kind, namespace: str, name: str, *flags: str) -> Command:
    # A name that starts with a dash would be read as a flag.
    what = [f"{kind.resource}/{name}"] if name.startswith("-") else [kind.resource, name]
    where = ["-n", namespace] if namespace else []
    return Command(["kubectl", verb, *filter(None, what), *where, *flags])


def show(each: Resource) -> Command:
    return command("get", each.KIND, each.namespace, each.name, "-o", "yaml")


def listing(kind: Kind, namespace: str, *flags: str) -> Command:
    return command("get", kind, namespace, "", *flags)


def logs(namespace: str, of: str, *flags: str) -> Command:
    return Command(["kubectl", "logs", "-n", namespace, *flags, f"pod/{of}" if of.startswith("-") else of])


def preconditions(target: Resource) -> Json:
    return {key: value for key, value in (("uid", target.uid), ("resourceVersion", target.version)) if value}


def guarded(merge_patch: Json, guards: Json) -> Json:
    """The API server refuses a patch whose uid or resourceVersion is not the object's."""
    return merge_patch | {"metadata": merge_patch.get("metadata", {}) | guards} if guards else merge_patch


def write(change: Change) -> Command:
    """With its preconditions, so that it fails on a cluster that has moved on."""
    target, guards = change.target, preconditions(change.target)
    if change.after is None:
        # `kubectl delete` has no flag for preconditions, but the API takes them in the URL.
        options = urlencode(guards | {"propagationPolicy": change.propagation})
        return Command(["kubectl", "delete", "--raw", f"{target.KIND.path(target.namespace, target.name)}?{options}"])
    flags = [f"--subresource={change.subresource}"] if change.subresource else []
    return command(
        "patch",
        target.KIND,
        target.namespace,
        target.name,
        *flags,
        "--type=merge",
        "-p",
        _json(guarded(change.after, guards)),
    )


def _json(body: object) -> str:
    """Escaped, but for what needs a surrogate pair: kubectl reads a patch as YAML, which has none."""
    text = json.dumps(body, separators=(",", ":"), ensure_ascii=False)
    return re.sub("[\x7f-\uffff]", lambda match: f"\\u{ord(match[0]):04x}", text)
