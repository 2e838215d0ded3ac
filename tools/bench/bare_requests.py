"""For comparison: the Python client listing the kinds that a scan needs from the server's cache, with no checks.

Its arguments are a label selector for pods, which may be empty, and further kinds of OLM's.
"""

import json
import sys
from urllib.parse import quote

from kubernetes import client, config

OLM = "/apis/operators.coreos.com/v1alpha1"
WHOLE = (
    f"{OLM}/subscriptions?",
    f"{OLM}/clusterserviceversions?labelSelector=!olm.copiedFrom&",
    f"{OLM}/catalogsources?",
    "/apis/operators.coreos.com/v1/operatorgroups?",
    "/apis/apiregistration.k8s.io/v1/apiservices?",
    "/apis/coordination.k8s.io/v1/leases?",
    "/apis/apps/v1/deployments?",
)
METADATA = ("/api/v1/configmaps?", "/api/v1/endpoints?", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?")


def main(pods, *kinds):
    config.load_kube_config(persist_config=False)
    api = client.ApiClient()

    def get(path, accept):
        headers = {"Accept": accept, "Authorization": api.configuration.api_key["BearerToken"]}
        url = f"{api.configuration.host}{path}resourceVersion=0"
        return json.loads(api.call_api("GET", url, headers).read())["items"]

    for path in (*WHOLE, f"/api/v1/pods?labelSelector={quote(pods)}&", *(f"{OLM}/{each}?" for each in kinds)):
        get(path, "application/json")
    for path in METADATA:
        get(path, "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")


if __name__ == "__main__":
    main(*sys.argv[1:])
