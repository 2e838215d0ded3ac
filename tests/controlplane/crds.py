"""OLM's CRDs: minimal ones of our own, or those in the folder that OLM_CRDS names."""

import os
from pathlib import Path

import yaml

GROUP = "operators.coreos.com"
V1_GROUP = "olm.operatorframework.io"
CSV_COLUMNS = {"Version": ".spec.version", "Replaces": ".spec.replaces", "Phase": ".status.phase"}
SUBSCRIPTION_COLUMNS = {"Package": ".spec.name", "Installed": ".status.installedCSV", "State": ".status.state"}


def minimal(kind, version, short, columns=None, scope="Namespaced"):
    plural = f"{kind.lower()}s"
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "additionalPrinterColumns": [
            {"name": name, "type": "string", "jsonPath": path} for name, path in (columns or {}).items()
        ],
    }
    names = {"kind": kind, "plural": plural, "shortNames": [short]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {"group": GROUP, "scope": scope, "names": names, "versions": [served]},
    }


def olm_v1_crds():
    for kind in ("ClusterExtension", "ClusterCatalog"):
        crd = minimal(kind, "v1", f"test{kind.lower()}")
        crd["metadata"]["name"] = f"{kind.lower()}s.{V1_GROUP}"
        crd["spec"] |= {"group": V1_GROUP, "scope": "Cluster"}
        yield crd


def olm_crds():
    if folder := os.environ.get("OLM_CRDS"):
        paths = sorted(Path(folder).glob("*.yaml"))
        if not paths:
            raise FileNotFoundError(f"OLM_CRDS names {folder}, which holds no CRD")
        return [crd for path in paths for crd in yaml.load_all(path.read_text(), yaml.CSafeLoader) if crd]
    return [
        minimal("Subscription", "v1alpha1", "sub", SUBSCRIPTION_COLUMNS),
        minimal("ClusterServiceVersion", "v1alpha1", "csv", CSV_COLUMNS),
        minimal("InstallPlan", "v1alpha1", "ip"),
        minimal("CatalogSource", "v1alpha1", "catsrc"),
        minimal("OperatorGroup", "v1", "og"),
        minimal("Operator", "v1", "testoperator", scope="Cluster"),
    ]
