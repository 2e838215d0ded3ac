"""Made-up operators."""

from dataclasses import dataclass, field

GROUP = "example.test"
#: The stand-in for the kubelet never finds a Deployment with this image available.
BROKEN_IMAGE = "example.test/broken:1"
INSTALL_MODES = ("OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces")


def crd(kind, group=GROUP):
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind, "plural": plural}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    }


@dataclass
class Bundle:
    """One version of an operator. A test changes `spec`, `deployment`, `crd` and `extras` to give it a fault."""

    package: str
    version: str = "1.0.0"
    #: The CSV's name, if not `<package>.v<version>`.
    name: str = ""
    replaces: str = ""
    skips: list = field(default_factory=list)
    #: The kinds of the CRDs that it brings, and that it needs from another operator.
    owns: str = ""
    needs: str = ""
    #: In an image that a Job must unpack, as in real catalogs. Otherwise the catalog holds it, which is quicker.
    packed: bool = False

    def __post_init__(self):
        self.name = self.name or f"{self.package}.v{self.version}"
        self.image = f"{GROUP}/{self.package}-bundle:{self.version}" if self.packed else ""
        self.crd = crd(self.owns) if self.owns else None
        self.extras = []
        self.container = {"name": "manager", "image": f"{GROUP}/{self.package}:{self.version}"}
        self.deployment = {
            "replicas": 1,
            "selector": {"matchLabels": {"app": self.package}},
            "template": {"metadata": {"labels": {"app": self.package}}, "spec": {"containers": [self.container]}},
        }
        self.strategy = {"deployments": [{"name": self.package, "spec": self.deployment}]}
        self.spec = {
            "displayName": self.package,
            "version": self.version,
            "installModes": [{"type": mode, "supported": True} for mode in INSTALL_MODES],
            "install": {"strategy": "deployment", "spec": self.strategy},
            "customresourcedefinitions": {
                role: [{"name": f"{kind.lower()}s.{GROUP}", "version": "v1", "kind": kind}]
                for role, kind in (("owned", self.owns), ("required", self.needs))
                if kind
            },
        }

    def with_rights(self):
        """Its plan then makes a service account, a role, a cluster role and their bindings."""
        for key, resource in (("permissions", "configmaps"), ("clusterPermissions", "nodes")):
            rule = {"apiGroups": [""], "resources": [resource], "verbs": ["get"]}
            self.strategy[key] = [{"serviceAccountName": self.package, "rules": [rule]}]
        self.deployment["template"]["spec"]["serviceAccountName"] = self.package
        return self

    def with_aggregated_api(self, group):
        api = {"group": group, "version": "v1", "kind": "Thing", "name": "things"}
        self.spec["apiservicedefinitions"] = {"owned": [api | {"deploymentName": self.package, "containerPort": 443}]}
        return self

    def with_conversion_webhook(self):
        """OLM allows one only to an operator that always watches all namespaces."""
        self.spec["installModes"] = [{"type": mode, "supported": mode == "AllNamespaces"} for mode in INSTALL_MODES]
        self.spec["webhookdefinitions"] = [
            {
                "type": "ConversionWebhook",
                "generateName": f"convert.{GROUP}",
                "deploymentName": self.package,
                "containerPort": 443,
                "webhookPath": "/convert",
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "conversionCRDs": [self.crd["metadata"]["name"]],
            }
        ]
        return self

    def never_ready(self):
        self.container["image"] = BROKEN_IMAGE
        return self

    @property
    def csv(self):
        return {
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "ClusterServiceVersion",
            "metadata": {"name": self.name},
            "spec": self.spec | ({"replaces": self.replaces} if self.replaces else {}),
        }

    @property
    def manifests(self):
        return [self.csv, *filter(None, [self.crd]), *self.extras]

    @property
    def properties(self):
        found = {"olm.package": {"packageName": self.package, "version": self.version}}
        for name, kind in (("olm.gvk", self.owns), ("olm.gvk.required", self.needs)):
            if kind:
                found[name] = {"group": GROUP, "version": "v1", "kind": kind}
        return found


def releases(package, count=3, **options):
    """Versions 1.0.0, 2.0.0 and so on, each replacing the one before. They own a CRD named after the package."""
    options = {"owns": package.title().replace("-", "")} | options
    return [
        Bundle(package, f"{major}.0.0", replaces=f"{package}.v{major - 1}.0.0" if major > 1 else "", **options)
        for major in range(1, count + 1)
    ]
