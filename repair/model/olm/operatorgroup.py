"""The view of an OperatorGroup."""

from repair.model.fields import Fields
from repair.model.olm import GROUP
from repair.model.resource import Kind, Resource, read_conditions
from repair.model.words import some


class OperatorGroup(Resource):
    KIND = Kind("OperatorGroup", f"{GROUP}/v1", "operatorgroups")
    FROM_LIST = True
    WIDE = True
    COUNTED = False

    def _read(self, top: Fields, meta: Fields) -> None:
        #: OLM then goes past a failed CSV or plan as soon as the catalog has a later version.
        self.fails_forward = top.child("spec").text("upgradeStrategy") == "TechPreviewUnsafeFailForward"
        spec, status = top.child("spec"), top.child("status")
        selects = not spec.texts("targetNamespaces") and any(spec.child("selector").raw.values())
        #: The namespaces that its operators watch. An empty name stands for all of them.
        self.targets = spec.texts("targetNamespaces") or (status.texts("namespaces") if selects else [""])
        #: The same, for people.
        self.watched = "all namespaces" if self.targets == [""] else some(self.targets, 5) or "no namespace"
        self.static = spec.flag("staticProvidedAPIs")
        self.provides = frozenset(filter(None, self.annotations.get("olm.providedAPIs", "").split(",")))
        self.service_account = spec.text("serviceAccountName")
        missing = read_conditions(status).get("OperatorGroupServiceAccount")
        self.account_missing = missing if missing and missing.true else None
        #: OLM installs nothing until it has found the service account.
        self.account_found = bool(status.child("serviceAccountRef"))

    @property
    def modes(self) -> set[str]:
        """The install modes that an operator needs in order to run under it."""
        own = {"OwnNamespace"} if self.namespace in self.targets else set()
        if len(self.targets) != 1:
            return {"MultiNamespace", *own}
        return own or {"SingleNamespace" if self.targets[0] else "AllNamespaces"}

    def intersects(self, other: "OperatorGroup") -> bool:
        """As OLM counts it, where a group's own namespace is one of its targets."""
        ours, theirs = ({each.namespace, *each.targets} for each in (self, other))
        return "" in ours | theirs or not ours.isdisjoint(theirs)
