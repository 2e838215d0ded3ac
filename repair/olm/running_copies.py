"""What a Deployment says about the controller that it runs: which one, watching what, under which lock."""

import re
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from repair.model.locks import ConfigMap
from repair.model.olm import OWNER, operators_labelled
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot, unless_unknown
from repair.model.workloads import DEFAULT_CONTAINER, TARGET_NAMESPACES, Container, Deployment, Variable
from repair.olm.controllers import serves_another_cluster
from repair.olm.indexes import memoized

_SIDECAR = re.compile(r"(rbac|oauth2?|auth)-proxy|proxyv2|linkerd|envoy|sidecar|reload|exporter|fluent|vault-agent")
#: Images that run whatever they are given. Every image of an OpenShift release shares one repository.
_GENERIC = re.compile(
    r"^(controller|manager|operator|python|node|golang|busybox|alpine|ubuntu|debian|bash)$|ocp-v[0-9.]{1,16}-art-dev$"
    r"|(^|/)(ocp-release|okd-content|scos-content|release|kubectl|ubi[0-9]*(-.{0,128})?|(ose-)?(helm|ansible|shell)-operator)$"
)
_CONTROLLER = re.compile(r"operator|controller|manager")
_SCOPE_VARIABLES = ("WATCH_NAMESPACE", "WATCH_NAMESPACES")
_SCOPE_FLAGS = ("watch-namespace", "watch-namespaces", "namespace", "namespaces")
_ALL_FLAGS = ("watch-all-namespaces", "all-namespaces")
_SHARDING = r"shard|selector|watch-filter|(ingress|controller)-class|(instance|operator|controller)-?id"
_SWITCH = {
    **dict.fromkeys(("true", "t", "1", "yes", "on", "enabled"), True),
    **dict.fromkeys(("false", "f", "0", "no", "off", "disabled"), False),
}
_KOPF = re.compile(r"\bkopf run\b")
_LONGEST_EXPANSION = 1 << 20
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")
_TARGETS_FIELD = re.compile(r"metadata\.annotations\[['\"]olm\.targetNamespaces['\"]\]")

#: Stands for every namespace.
ALL = "*"


class Identity(NamedTuple):
    """An OLM package, or else an image's repository."""

    name: str
    is_image: bool = False


class LockSetting(NamedTuple):
    namespace: str
    name: str


class Peering(NamedTuple):
    """Of the kopf operators that share a peering object, only the one of the highest priority works."""

    name: str
    #: Without a setting, kopf peers only if the object happens to exist.
    configured: bool


class RunningCopy:
    """One running controller, with its settings resolved."""

    def __init__(self, deployment: Deployment, container: Container, snapshot: Snapshot) -> None:
        self.deployment = deployment
        self._container = container
        self._snapshot = snapshot
        self._words = [*container.command, *container.args]
        self._flags = _flags(container)
        self._expanded: dict[tuple[str, int], str | None] = {}

    def looks_like_an_operator(self) -> bool:
        names = f"{self.deployment.name} {self._container.name} {self._container.image}"
        # A bare --namespace is not enough: it may be a Temporal namespace, or what an exporter only reads.
        settings = " ".join([*self._container.env, *self._flags]).lower()
        return bool(self.deployment.packages or _CONTROLLER.search(names) or re.search("watch|leader", settings))

    @cached_property
    def identities(self) -> list[Identity]:
        """Two controllers that share one of these are the same operator."""
        # Without its package, the image may still show that it is the same operator.
        packages = [Identity(name) for name in sorted(unless_unknown(lambda: self.packages, ()))]
        repository = _repository(self._container)
        return (
            [*packages, Identity(repository, is_image=True)]
            if repository and not _GENERIC.search(repository)
            else packages
        )

    @property
    def packages(self) -> frozenset[str]:
        deployment, suffix = self.deployment, f".{self.deployment.namespace}"
        labelled = (
            name.removesuffix(suffix) for name in operators_labelled(deployment.labels) if name.endswith(suffix)
        )
        found = deployment.packages or frozenset(labelled)
        if found or OWNER not in deployment.labels:
            return found
        csv = self._snapshot.get(CSV, deployment.namespace, deployment.owner)
        return csv.bundle.packages if csv else found

    @cached_property
    def program(self) -> list[str]:
        """The binary and its subcommand, which tell apart the controllers of one image."""
        return [word.rpartition("/")[2] for word in takewhile(lambda word: not word.startswith("-"), self._words[:2])]

    @cached_property
    def watched(self) -> frozenset[str]:
        """Its namespaces, or `ALL`. Empty if it says nothing, or contradicts itself: silence does not mean all."""
        said = [self._variable(name) for name in _SCOPE_VARIABLES if self._declaration(name)]
        said += [self._expand(self._flags[name]) for name in _SCOPE_FLAGS if name in self._flags]
        for switch in [self._expand(self._flags[name] or "true") or "" for name in _ALL_FLAGS if name in self._flags]:
            if "$(" in switch:
                said.append(None)
            elif _SWITCH.get(switch.lower(), True):
                said.append(ALL)
            elif not said:
                said.append(self.deployment.namespace)
        scopes = {_namespaces(text) for text in said}
        return scopes.pop() if len(scopes) == 1 else frozenset()

    @cached_property
    def elects(self) -> bool | None:
        """Whether a flag or a variable turns leader election on. None if there is none, or its value is not known."""
        switches = self._settings(r"leader-?elect(ion)?(-enabled?)?$")
        switches |= {key: "true" for key in switches if key in self._flags and self._flags[key] is None}
        said = [
            _SWITCH[word] != bool(re.search("disable|^no-", key))
            for key, value in switches.items()
            if (word := (value or "").lower()) in _SWITCH
        ]
        return all(said) if said else None

    @cached_property
    def lock(self) -> LockSetting | None:
        """Where it elects a leader: its own namespace unless it says otherwise. None if elections are off."""
        namespace, name = self.deployment.namespace, ""
        for key, value in self._settings(r"leader-?elect").items():
            if key.endswith("namespace"):
                namespace = value or namespace
            elif key.endswith(("-id", "-name")):
                name = value or name
        return None if self.elects is False else LockSetting(namespace, name)

    @cached_property
    def peering(self) -> Peering | None:
        """None unless it is a kopf operator that takes part in peering."""
        settings = self._settings(r"^(kopf-run-)?(peering(-name)?|standalone)$|^kopf-run-priority$")
        settings = {key.removeprefix("kopf-run-").removesuffix("-name"): value for key, value in settings.items()}
        is_kopf = _KOPF.search(" ".join(self._words)) or settings.keys() - {"standalone"}
        if not is_kopf or "standalone" in self._flags or _SWITCH.get((settings.get("standalone") or "").lower()):
            return None
        configured = not {"peering", "priority", "dev"}.isdisjoint({*settings, *self._flags})
        return Peering(settings.get("peering") or "default", configured)

    @cached_property
    def is_sharded(self) -> bool:
        return any(value != "" for value in self._settings(_SHARDING).values())

    def _settings(self, pattern: str) -> dict[str, str | None]:
        variables = {name.lower().replace("_", "-"): name for name in self._container.env}
        found = {key: self._variable(name) for key, name in variables.items() if re.search(pattern, key)}
        return found | {key: self._expand(value) for key, value in self._flags.items() if re.search(pattern, key)}

    def _declaration(self, name: str) -> Variable | None:
        if name in self._container.env:
            return self._container.env[name]
        if any(each in self._container.env for each in _SCOPE_VARIABLES):
            return None
        for config_map, prefix in reversed(self._container.env_from):
            key = name.removeprefix(prefix)
            if name.startswith(prefix) and self._setting(config_map, key) is not None:
                return Variable(config_map=config_map, key=key)
        return None

    def _variable(self, name: str, depth: int = 0) -> str | None:
        variable = self._declaration(name)
        if variable is None or depth > 3:
            return None
        if variable.field == "metadata.namespace":
            return self.deployment.namespace
        if _TARGETS_FIELD.fullmatch(variable.field):
            return self.deployment.pod_annotations.get(TARGET_NAMESPACES)
        if variable.config_map:
            return self._setting(variable.config_map, variable.key)
        return self._expand(variable.value, depth + 1)

    def _setting(self, config_map: str, key: str) -> str | None:
        found = self._snapshot.get(ConfigMap, self.deployment.namespace, config_map)
        return found.settings.get(key) if found else None

    def _expand(self, text: str | None, depth: int = 0) -> str | None:
        """Fills in `$(NAME)` as the kubelet does, leaving what it cannot resolve."""

        def value(match: re.Match[str]) -> str:
            key = (match[1], depth)
            if key not in self._expanded:
                self._expanded[key] = self._variable(*key)
            found = self._expanded[key]
            # Variables that each repeat another many times would grow without bound.
            return match[0] if found is None or len(found) * references > _LONGEST_EXPANSION else found

        references = (text or "").count("$(")
        return None if text is None else re.sub(r"\$\((\w+)\)", value, text)


@memoized
def controller_of(deployment: Deployment, snapshot: Snapshot) -> RunningCopy | None:
    """None unless it runs, and may say which namespaces it watches."""
    may_watch = deployment.ready_pods and not deployment.deleting and any(map(_may_have_scope, deployment.containers))
    # The namespaces that a hosted cluster's controllers watch are that cluster's.
    if not may_watch or serves_another_cluster(deployment):
        return None
    container = _main_container(deployment)
    return RunningCopy(deployment, container, snapshot) if container and _may_have_scope(container) else None


def _main_container(deployment: Deployment) -> Container | None:
    """The container that is the controller, if one stands out. OLM injects variables into sidecars too."""
    containers = [each for each in deployment.containers if not _SIDECAR.search(_repository(each).rpartition("/")[2])]
    narrower = (
        [each for each in containers if each.name == deployment.pod_annotations.get(DEFAULT_CONTAINER)],
        [each for each in containers if _CONTROLLER.search(each.name)],
        [each for each in containers if any(name in each.env for name in _SCOPE_VARIABLES)],
    )
    return next((picked[0] for picked in (containers, *narrower) if len(picked) == 1), None)


def _repository(container: Container) -> str:
    """The image without its registry, tag and digest."""
    *path, last = container.image.partition("@")[0].split("/")
    if path and ("." in path[0] or ":" in path[0] or path[0] == "localhost"):
        del path[0]
    return "/".join([*path, last.partition(":")[0]]).removeprefix("library/")


def _flags(container: Container) -> dict[str, str | None]:
    """A flag with no value maps to None."""
    words = [*container.command, *container.args]
    found: dict[str, str | None] = {}
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        if word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            found[name.replace("_", "-")] = value if equals else None if following.startswith("-") else following
    return found


def _may_have_scope(container: Container) -> bool:
    has_variable = container.env_from or not container.env.keys().isdisjoint(_SCOPE_VARIABLES)
    return bool(has_variable) or any(name in _SCOPE_FLAGS or name in _ALL_FLAGS for name in _flags(container))


def _namespaces(text: str | None) -> frozenset[str]:
    """Empty if it is not known, or is no list of namespaces."""
    if text is None:
        return frozenset()
    names = frozenset(re.split(r"[,\s]+", text.strip().strip("\"'"))) - {""} or frozenset([ALL])
    return names if names == {ALL} or all(map(_NAMESPACE.fullmatch, names)) else frozenset()
