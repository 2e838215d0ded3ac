"""Commands for a person to paste. Every word is quoted for a POSIX shell."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import urlencode

from repair.model.change import Change, RewriteAll
from repair.model.fields import Json
from repair.model.olm import COPIED_FROM
from repair.model.resource import Kind, Resource

_SAVE = "--show-managed-fields -o json"
#: The table holds no data. A lock has no entries, and OLM names a bundle's ConfigMap with 63 digits of a hash.
_LOCKS_AND_BUNDLES = (
    "kubectl get configmaps --all-namespaces --no-headers | awk '$3 == 0 || length($2) == 63 && $2 !~ /[^0-9a-f]/'"
    f' | while read -r ns name _; do kubectl get configmaps "$name" -n "$ns" {_SAVE}; done'
)


def command(verb: str, kind: Kind, namespace: str, name: str, *flags: str) -> str:
    # A name that starts with a dash would be read as a flag.
    what = [f"{kind.resource}/{name}"] if name.startswith("-") else [kind.resource, name]
    where = ["-n", namespace] if namespace else []
    return shlex.join(["kubectl", verb, *filter(None, what), *where, *flags])


def show(each: Resource) -> str:
    return command("get", each.KIND, each.namespace, each.name, "-o", "yaml")


def listing(kind: Kind, namespace: str, *flags: str) -> str:
    return command("get", kind, namespace, "", *flags)


def named_listing(resource: str, namespace: str) -> str:
    """For a kind that is known only by a name from the cluster, which must not be read as a flag."""
    return shlex.join(["kubectl", "get", "-n", namespace, "--", resource])


def package(kind: Kind, namespace: str, name: str, catalog: str) -> str:
    """A get by name would answer from any catalog."""
    return listing(kind, namespace, f"--field-selector=metadata.name={name}", "-l", f"catalog={catalog}", "-o", "yaml")


def logs(namespace: str, of: str, *flags: str) -> str:
    return shlex.join(["kubectl", "logs", "-n", namespace, *flags, f"pod/{of}" if of.startswith("-") else of])


def collect(kinds: Iterable[Kind]) -> str:
    """The one line that saves these kinds for `--from`, if any may be saved. People attach its output to tickets."""
    resources = {kind.resource for kind in kinds} - {"secrets"}
    commands = []
    if listed := ",".join(sorted(resources - {"configmaps"})):
        without_copies = f" -l '!{COPIED_FROM}'" if "clusterserviceversions" in listed else ""
        commands.append(f"kubectl get {listed} --all-namespaces{without_copies} {_SAVE}")
    if "configmaps" in resources:
        commands.append(_LOCKS_AND_BUNDLES)
    # In brackets, so that one redirection takes the output of both.
    return f"({'; '.join(commands)})" if len(commands) > 1 else "".join(commands)


def preconditions(target: Resource) -> Json:
    return {key: value for key, value in (("uid", target.uid), ("resourceVersion", target.version)) if value}


def guarded(merge_patch: Json, guards: Json) -> Json:
    """The API server refuses a patch whose uid or resourceVersion is not the object's."""
    return merge_patch | {"metadata": merge_patch.get("metadata", {}) | guards} if guards else merge_patch


def by_hand(changes: Sequence[Change]) -> list[str]:
    """One command that makes the changes. On a cluster that has moved on, it stops at the first that no longer fits.

    Flags that are added at its end reach each kubectl in it.
    """
    steps = [step for index, change in enumerate(changes) for step in _commands(change, changes[:index])]
    if len(steps) < 2:
        return steps
    script = " && ".join(f'{each} "$@"' if each.startswith("kubectl") else each for each in steps)
    return [shlex.join(["sh", "-c", script, "kubectl"])]


def _commands(change: Change, before: Sequence[Change]) -> list[str]:
    target = change.target
    earlier = [each for each in before if each.target is target]
    # After a wait, a controller has been at work on the object, so only its identity can be known.
    after_a_wait = any(each.waits for each in before)
    guards = {key: value for key, value in preconditions(target).items() if key == "uid" or not after_a_wait}
    if isinstance(change, RewriteAll):
        write = _rewrite(target.KIND)
    elif change.after is None:
        # `kubectl delete` has no flag for preconditions, but the API takes them in the URL.
        options = urlencode(guards | {"propagationPolicy": "Background"})
        write = shlex.join(
            ["kubectl", "delete", "--raw", f"{target.KIND.path(target.namespace, target.name)}?{options}"]
        )
    elif earlier and not after_a_wait:
        write = _patch(change, "json", _follow_up(change, earlier))
    else:
        write = _patch(change, "merge", guarded(change.after, guards))
    return [write, *(wait.command for wait in change.waits if wait.command)]


def _rewrite(kind: Kind) -> str:
    version = kind.api_version.rpartition("/")[2]
    get = f"kubectl get {shlex.quote(f'{kind.plural}.{version}.{kind.group}')} --all-namespaces"
    rewrite = f'all=$({get} -o json "$@") && printf %s "$all" | kubectl patch -f - --type=merge -p {{}} "$@"'
    return f'names=$({get} -o name "$@") && if [ -n "$names" ]; then {rewrite}; fi'


def _patch(change: Change, style: str, body: object) -> str:
    target = change.target
    flags = [f"--subresource={change.subresource}"] if change.subresource else []
    flags += [f"--type={style}", "-p", _json(body)]
    return command("patch", target.KIND, target.namespace, target.name, *flags)


def _json(body: object) -> str:
    """Escaped, but for what needs a surrogate pair: kubectl reads a patch as YAML, which has none."""
    text = json.dumps(body, separators=(",", ":"), ensure_ascii=False)
    return re.sub("[\x7f-\uffff]", lambda match: f"\\u{ord(match[0]):04x}", text)


def _follow_up(change: Change, earlier: list[Change]) -> list[Json]:
    """A status change that follows a change of annotations, as a JSON patch.

    The resourceVersion that the earlier command leaves cannot be known, so this one tests that the earlier
    one took effect and that the old values still stand.
    """
    target = change.target
    written = {key: value for each in earlier for key, value in (each.after or {})["metadata"]["annotations"].items()}
    steps = [_step("test", ["metadata", "uid"], target.uid)] if target.uid else []
    if any(value is not None for value in (target.annotations | written).values()):
        steps += [_step("test", ["metadata", "annotations", key], value) for key, value in written.items()]
    else:
        steps.append(_step("test", ["metadata", "annotations"], None))
    if not target.has_status:
        steps += [_step("test", ["status"], None), _step("add", ["status"], {})]
    for key, value in (change.after or {})["status"].items():
        steps.append(_step("test", ["status", key], _without_nulls(change.before["status"][key])))
        if value is None:
            steps.append({"op": "remove", "path": f"/status/{key}"})
        else:
            steps.append(_step("add", ["status", key], _without_nulls(value)))
    return steps


def _step(op: str, path: list[str], value: object) -> Json:
    pointer = "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in path)
    return {"op": op, "path": pointer, "value": value}


def _without_nulls(value: Any) -> Any:
    return {key: part for key, part in value.items() if part is not None} if isinstance(value, dict) else value
