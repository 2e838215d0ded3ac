"""Finds a context in kubeconfig files by kubectl's rules.

The Python client lets the last file's `current-context` win where kubectl lets the first, and so would pick
another cluster.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from repair.bad_input import BadInput, blaming
from repair.decoding import first_document
from repair.model.fields import Fields, Json

_PATHS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class KubeContext(NamedTuple):
    name: str
    cluster: Json
    user: Json
    #: The URL of the proxy that leads to the server, if one does.
    proxy: str = ""

    def impersonating(self, user: str | None, groups: Sequence[str]) -> "KubeContext":
        """As kubectl's `--as` and `--as-group`: each replaces just its own field of the kubeconfig."""
        given = {key: value for key, value in (("as", user), ("as-groups", list(groups))) if value}
        return self._replace(user=self.user | given)


def files(flag: str | None, environ: Mapping[str, str]) -> list[Path]:
    """None at all means that the pod's service account is next."""
    if flag:
        return [Path(flag).expanduser()]
    if listed := environ.get("KUBECONFIG"):
        paths = [Path(each).expanduser() for each in listed.split(os.pathsep) if each]
        # If none exists, reading the first gives the error. Falling back could reach the wrong cluster.
        return [path for path in paths if os.path.exists(path)] or paths[:1]  # noqa: PTH110
    default = os.path.expanduser("~/.kube/config")  # noqa: PTH111
    return [Path(default)] if os.path.exists(default) else []  # noqa: PTH110


def context_names(paths: list[Path]) -> list[str]:
    """Sorted, as `kubectl config get-contexts` lists them."""
    return sorted({entry.text("name") for path in paths for entry in _read(path).children("contexts")} - {""})


def select(paths: list[Path], wanted: str | None) -> KubeContext:
    named: dict[str, dict[str, Json]] = {"cluster": {}, "user": {}, "context": {}}
    for path in paths:
        document = _read(path)
        wanted = wanted or document.text("current-context")
        for section, entries in named.items():
            for entry in document.children(f"{section}s"):
                entries.setdefault(entry.text("name"), _anchored(entry.child(section).raw, path.absolute().parent))
        if document.mistyped:
            raise BadInput(f"kubeconfig {path} is malformed: {document.mistyped[0]} has the wrong type")
    source = f"kubeconfig {os.pathsep.join(map(str, paths))}"
    known = ", ".join(sorted(named["context"])) or "none"
    if not wanted:
        raise BadInput(f"{source} has no current context; pass --context (it has: {known})")
    if wanted not in named["context"]:
        raise BadInput(f"context {wanted!r} is not in {source} (it has: {known})")
    context = Fields(named["context"][wanted])
    cluster, user = context.text("cluster"), context.text("user")
    if not Fields(named["cluster"].get(cluster, {})).text("server"):
        raise BadInput(f"context {wanted!r} names cluster {cluster!r}, for which {source} has no server")
    if user and user not in named["user"]:
        raise BadInput(f"context {wanted!r} names user {user!r}, who is not in {source}")
    return KubeContext(wanted, named["cluster"][cluster], named["user"].get(user, {}))


def _read(path: Path) -> Fields:
    with blaming(f"kubeconfig {path}"):
        document = first_document(path.read_bytes())
    if not isinstance(document, dict | None):
        raise BadInput(f"{path} is not a kubeconfig")
    return Fields(document or {})


def _anchored(entry: Json, folder: Path) -> Json:
    """Relative paths start at the file that holds them. An empty value is the same as none."""
    entry = {key: value for key, value in entry.items() if value not in (None, "")}
    anchored = entry | {key: str(folder / entry[key]) for key in _PATHS if isinstance(entry.get(key), str)}
    command = Fields(entry).child("exec").text("command")
    if os.sep in command:
        anchored["exec"] = entry["exec"] | {"command": str(folder / command)}
    return anchored
