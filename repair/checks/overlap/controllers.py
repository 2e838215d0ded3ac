"""What a Deployment says about the controller that it runs: which one, watching what, under which lock."""

import re
from functools import cached_property
from typing import NamedTuple

from repair.model.locks import ConfigMap
from repair.model.snapshot import Snapshot
from repair.model.workloads import Container, Deployment, Variable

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
_KOPF = re.compile(r"\bkopf run\b")
_LONGEST_EXPANSION = 1 << 20
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")
_TARGETS_FIELD = re.compile(r"metadata\.annotations\[['\"]olm\.targetNamespaces['\"]\]")

#: A set of namespaces. Empty means all of them.
Watched = frozenset[str]


class LockSetting(NamedTuple):
    namespace: str
    name: str


class Peering(NamedTuple):
    """Of the kopf operators that share a peering object, only the one of the highest priority works."""

    name: str
    #: Without a setting, kopf peers only if the object happens to exist.
    configured: bool


def controller_of(deployment: Deployment) -> Container | None:
    """The container that is the controller, if one stands out. OLM injects variables into sidecars too."""
    containers = [each for each in deployment.containers if not _SIDECAR.search(repository(each).rpartition("/")[2])]
    for picked in (
        containers,
        [each for each in containers if each.name == deployment.default_container],
        [each for each in containers if _CONTROLLER.search(each.name)],
        [each for each in containers if any(name in each.env for name in _SCOPE_VARIABLES)],
    ):
        if len(picked) == 1:
            return picked[0]
    return None


def repository(container: Container) -> str:
    """The image without its registry, tag and digest."""
    *path, last = container.image.partition("@")[0].split("/")
    if path and ("." in path[0] or ":" in path[0] or path[0] == "localhost"):
        del path[0]
    return "/".join([*path, last.partition(":")[0]]).removeprefix("library/")


def identifying_repository(container: Container) -> str:
    name = repository(container)
    return "" if _GENERIC.search(name) else name


def program(container: Container) -> list[str]:
    """The binary and its subcommand, which tell apart the controllers of one image."""
    words = [*container.command, *container.args]
    leading = words[: next((index for index, word in enumerate(words) if word.startswith("-")), len(words))]
    return [word.rpartition("/")[2] for word in leading[:2]]


def flags(container: Container) -> dict[str, str | None]:
    """A flag with no value maps to None."""
    words = [*container.command, *container.args]
    found: dict[str, str | None] = {}
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        if word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            found[name.replace("_", "-")] = value if equals else None if following.startswith("-") else following
    return found


def may_have_scope(container: Container) -> bool:
    if container.env_from or not container.env.keys().isdisjoint(_SCOPE_VARIABLES):
        return True
    return bool(container.command or container.args) and not flags(container).keys().isdisjoint(
        _SCOPE_FLAGS + _ALL_FLAGS
    )


class Controller:
    """One running controller, with its settings resolved."""

    def __init__(self, deployment: Deployment, container: Container, snapshot: Snapshot) -> None:
        self.deployment = deployment
        self.container = container
        self._snapshot = snapshot
        self._flags = flags(container)
        self._expanded: dict[tuple[str, int], str | None] = {}

    def looks_like_an_operator(self) -> bool:
        names = f"{self.deployment.name} {self.container.name} {self.container.image}"
        # A bare --namespace is not enough: it may be a Temporal namespace, or what an exporter only reads.
        settings = " ".join([*self.container.env, *self._flags]).lower()
        return bool(self.deployment.packages or _CONTROLLER.search(names) or re.search("watch|leader", settings))

    def watched(self) -> Watched | None:
        """None if it says nothing, or contradicts itself. Silence does not mean all namespaces."""
        said = [self._variable(name) for name in _SCOPE_VARIABLES if self._is_set(name)]
        said += [self._expand(self._flags[name]) for name in _SCOPE_FLAGS if name in self._flags]
        for name in _ALL_FLAGS:
            if name in self._flags and self._flags[name] != "false":
                said.append("")
            elif name in self._flags and not said:
                said.append(self.deployment.namespace)
        scopes = {_namespaces(text) for text in said}
        return scopes.pop() if len(scopes) == 1 else None

    @cached_property
    def lock(self) -> LockSetting | None:
        """Where it elects a leader: its own namespace unless it says otherwise. None if elections are off."""
        namespace, name = self.deployment.namespace, ""
        for key, value in self._settings(r"leader-?elect").items():
            if key.endswith("namespace"):
                namespace = value or namespace
            elif key.endswith(("-id", "-name")):
                name = value or name
            elif value == "false" and "disable" not in key and re.search(r"elect(ion)?(-enabled?)?$", key):
                return None
        return LockSetting(namespace, name)

    @cached_property
    def peering(self) -> Peering | None:
        """None unless it is a kopf operator that takes part in peering."""
        settings = self._settings(r"^(kopf-run-)?(peering(-name)?|standalone)$|^kopf-run-priority$")
        settings = {key.removeprefix("kopf-run-").removesuffix("-name"): value for key, value in settings.items()}
        words = " ".join([*self.container.command, *self.container.args])
        if not (_KOPF.search(words) or settings.keys() - {"standalone"}):
            return None
        if "standalone" in self._flags or (settings.get("standalone") or "").lower() in ("1", "true", "yes", "on"):
            return None
        configured = not {"peering", "priority", "dev"}.isdisjoint({*settings, *self._flags})
        return Peering(settings.get("peering") or "default", configured)

    @cached_property
    def is_sharded(self) -> bool:
        return any(value != "" for value in self._settings(_SHARDING).values())

    def _settings(self, pattern: str) -> dict[str, str | None]:
        variables = {name.lower().replace("_", "-"): name for name in self.container.env}
        found = {key: self._variable(name) for key, name in variables.items() if re.search(pattern, key)}
        return found | {key: self._expand(value) for key, value in self._flags.items() if re.search(pattern, key)}

    def _is_set(self, name: str) -> bool:
        return self._declaration(name) is not None

    def _declaration(self, name: str) -> Variable | None:
        if name in self.container.env:
            return self.container.env[name]
        if any(each in self.container.env for each in _SCOPE_VARIABLES):
            return None
        for config_map, prefix in reversed(self.container.env_from):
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
            return self.deployment.target_namespaces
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


def _namespaces(text: str | None) -> Watched | None:
    if text is None:
        return None
    names = frozenset(re.split(r"[,\s]+", text.strip().strip("\"'"))) - {""}
    if names == {"*"}:
        return frozenset()
    return names if all(_NAMESPACE.fullmatch(name) for name in names) else None
