"""Views of a ClusterServiceVersion."""

import re
from datetime import datetime
from typing import NamedTuple

from repair.model.fields import Fields, Json, embedded
from repair.model.olm import COPIED_FROM, CSV_KIND, GROUP, PROPERTIES
from repair.model.olm.bundle import Bundle, read_bundle
from repair.model.openshift import openshift_limits
from repair.model.packed import Packed
from repair.model.resource import Kind, Resource
from repair.model.times import newest
from repair.model.words import some

#: OLM keeps only this many changes of phase.
_HISTORY = 20
_UNDONE = re.compile(
    r"[Ww]ebhook(s not| install)|deployment changed|missing deployment|annotations? (found )?on deployment"
)
_RENEW_LEASES = (("resources", {"leases", "*"}), ("verbs", {"update", "patch", "*"}))
_INSTALLED = ("install", "webhookdefinitions", "apiservicedefinitions", "nativeAPIs")


class Requirement:
    """Something that a CSV needs, as OLM last judged it."""

    def __init__(self, entry: Fields) -> None:
        self.kind, self.name = entry.text("kind"), entry.text("name")
        self.message = entry.text("message") or entry.text("status")
        lacking = [each for each in entry.children("dependents") if each.text("status") == "NotSatisfied"]
        #: For a service account: the RBAC rules of the CSV that it does not hold, in words.
        self.rules = [_rule(each.text("message")) for each in lacking]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}: {'; '.join((self.message, *self.rules))}"


def _rule(message: str) -> str:
    """OLM writes `namespaced rule:` or `cluster rule:`, and the rule as JSON."""
    scope, _, text = message.partition(" rule:")
    rule = embedded(text)
    if not rule:
        return message
    kinds = [f"{each}.{group}".rstrip(".") for group in rule.texts("apiGroups") for each in rule.texts("resources")]
    what = some([*kinds, *rule.texts("nonResourceURLs")])
    what += "".join(f" named {each}" for each in rule.texts("resourceNames"))
    return f"{', '.join(rule.texts('verbs'))} on {what} {'cluster-wide' if scope == 'cluster' else 'in its namespace'}"


def _grants_leases(install: Fields) -> bool | None:
    """None if it has no rules at all, and so gets its rights in some other way."""
    accounts = (*install.children("permissions"), *install.children("clusterPermissions"))
    rules = [rule for each in accounts for rule in each.objects("rules")]
    if not rules:
        return None
    # A CSV has hundreds of rules, so most are passed over without being read.
    return any(
        all(not wanted.isdisjoint(Fields(rule, install.mistyped).texts(key)) for key, wanted in _RENEW_LEASES)
        for rule in rules
        if isinstance(groups := rule.get("apiGroups"), list) and ("coordination.k8s.io" in groups or "*" in groups)
    )


def _api(described: Fields) -> str:
    """As `Kind.version.group`. Of a CRD, only the name has the group."""
    group = described.text("group") or described.text("name").partition(".")[2]
    return f"{described.text('kind')}.{described.text('version')}.{group}"


class Departure(NamedTuple):
    """One time that a CSV stopped being Succeeded."""

    time: datetime
    reason: str
    message: str
    #: One of its Deployments or APIs was unavailable.
    is_outage: bool


def _departures(history: list[Fields], phases: list[str]) -> list[Departure]:
    """The oldest first. A full history may begin in the middle of a round, which is taken to be like the next."""
    found = [
        # OLM gives the reason of an outage also when one of its own objects was changed or deleted.
        Departure(time, reason, message, reason == "ComponentUnhealthy" and not _UNDONE.search(message))
        for before, entry in zip(["", *phases], history, strict=False)
        if before == "Succeeded" or (not before and phases[0] == "Failed")
        for reason, message in [(entry.text("reason"), entry.text("message"))]
        if (time := entry.time("lastTransitionTime"))
    ]
    is_cut = found and len(history) >= _HISTORY and phases[0] not in ("Succeeded", "Failed")
    oldest = is_cut and history[0].time("lastTransitionTime")
    return [found[0]._replace(time=oldest), *found] if oldest else found


class CSV(Resource):
    KIND = Kind(CSV_KIND, f"{GROUP}/v1alpha1", "clusterserviceversions")
    FROM_LIST = True
    WIDE = True
    SELECTOR = f"!{COPIED_FROM}"

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, status = top.child("spec"), top.child("status")
        self.replaces = spec.text("replaces")
        self.phase = status.text("phase")
        self.terminating = self.deleting or self.phase == "Deleting"
        bundle = read_bundle(self.annotations.get(PROPERTIES, ""))
        self.bundle = bundle or Bundle()
        self.release = spec.text("version") or self.bundle.version
        self.openshift_limits = openshift_limits(self.annotations)
        self.broken_properties = bundle is None
        if bundle is None:
            self._warn(f"has broken JSON in its {PROPERTIES} annotation")
        if not self.phase:
            self._warn("has no status")
        if self.replaces and self.phase != "Succeeded":
            self.manifest = top.raw
        self._read_installation(spec, status)

    @classmethod
    def matters(cls, raw: Json) -> bool:
        """A copy, which OLM puts in each namespace that an operator watches, is no installed operator."""
        top = Fields(raw)
        meta = top.child("metadata")
        home = meta.child("annotations").text("olm.operatorNamespace")
        return not (
            COPIED_FROM in meta.child("labels").raw
            or top.child("status").text("reason") == "Copied"
            or home not in ("", meta.text("namespace"))
        )

    def _read_installation(self, spec: Fields, status: Fields) -> None:
        apis, install = spec.child("apiservicedefinitions").children("owned"), spec.child("install").child("spec")
        self.claims = frozenset(f"{api.text('version')}.{api.text('group')}" for api in apis)
        deployments = install.children("deployments")
        self.grants_leases = _grants_leases(install)
        #: The selector of each of its Deployments, by name.
        self.deployments = {each.text("name"): each.child("spec").child("selector").raw for each in deployments}
        #: The names of its Deployments, except those with 0 replicas.
        self.active = [each.text("name") for each in deployments if each.child("spec").number("replicas") != 0]
        self.install_modes = [each.text("type") for each in spec.children("installModes") if each.flag("supported")]
        hooks = spec.children("webhookdefinitions")
        #: The Deployments that serve its APIs and webhooks, for which OLM issues certificates. A definition
        #: that names none gives an empty name.
        self.servers = sorted({each.text("deploymentName") for each in (*apis, *hooks)})
        #: The CRDs whose conversion webhook it serves.
        self.converts = tuple(name for each in hooks for name in each.texts("conversionCRDs"))
        self.min_kube_version = spec.text("minKubeVersion")
        self._targets = frozenset(self.annotations.get("olm.targetNamespaces", "").split(",")) - {""}
        definitions = spec.child("customresourcedefinitions")
        #: The CRDs that it owns or requires, each with the version that it uses.
        self.crds = [
            (each.text("name"), each.text("version"))
            for key in ("owned", "required")
            for each in definitions.children(key)
        ]
        self.owned_crds = [each.text("name") for each in definitions.children("owned")]
        #: Its APIs, as an OperatorGroup's annotation lists them.
        self.provides = frozenset(map(_api, (*definitions.children("owned"), *apis)))
        self.reason = status.text("reason")
        #: The operator that it replaces says `Upgradeable=False`.
        self.is_held = self.reason == "OperatorConditionNotUpgradeable"
        self.message = status.text("message")
        self.phase_changed = status.time("lastTransitionTime")
        history = status.children("conditions")
        phases = [each.text("phase") for each in history]
        flapping = "Succeeded" not in (self.phase, *phases) and (len(phases) >= _HISTORY or phases.count("Failed") > 2)
        #: The earliest that its trouble can have begun. A CSV that fails fast overwrites its history in seconds.
        self.unsettled_since = self.created if flapping and not self.terminating else self._unsettled_since(history)
        #: Whether that is known to be the very time.
        self.dated = not flapping
        self.departures = _departures(history, phases)
        self.has_succeeded = self.phase == "Succeeded" or "Succeeded" in phases
        #: The messages of its last failures, the newest last. A CSV that OLM retries is seldom seen in Failed.
        self.failures = [each.text("message") for each in (*history[-4:], status) if each.text("phase") == "Failed"]
        self.unmet = [
            Requirement(each)
            for each in status.children("requirementStatus")
            if each.text("status") not in ("Present", "DeploymentFound")
        ]
        #: The CRDs that exist, but not in the version that it lists.
        self.unserved = [each.name for each in self.unmet if each.message == "CRD version not served"]

    def watches(self, namespace: str) -> bool:
        return not self._targets or namespace in self._targets

    def _unsettled_since(self, history: list[Fields]) -> datetime | None:
        """When it last stopped being `Succeeded`.

        An operator that never gets ready cycles through Installing, Failed and Pending every five minutes,
        so its last change of phase is always recent.
        """
        since = self.phase_changed
        if history and history[-1].time("lastTransitionTime") == since:
            for entry in reversed(history):
                if entry.text("phase") == "Succeeded":
                    break
                since = entry.time("lastTransitionTime") or since
        return newest(self.created, since)


class WholeCSV(CSV):
    """For the CSVs that a preflight compares. A scan does not pay for keeping this of every operator."""

    WIDE = False

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        self.spec = Packed.of({key: top.child("spec").raw.get(key) for key in _INSTALLED})
        #: What OLM's resolver knows of it, as JSON. Without that, the resolver goes by the APIs in the spec.
        self.properties = self.annotations.get(PROPERTIES, "")
        self.requires = [
            _api(each)
            for key in ("customresourcedefinitions", "apiservicedefinitions")
            for each in top.child("spec").child(key).children("required")
        ]
