"""For comparison: the Python client fetching just what a scan needs from the server's cache, with no checks."""

import json

from kubernetes import client, config

METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


def main():
    config.load_kube_config(persist_config=False)
    api = client.ApiClient()

    def get(path, accept="application/json"):
        headers = {"Accept": accept, "Authorization": api.configuration.api_key["BearerToken"]}
        return json.loads(api.call_api("GET", api.configuration.host + path, headers).read())

    for path in (
        "/apis/operators.coreos.com/v1alpha1/subscriptions?",
        "/apis/operators.coreos.com/v1alpha1/clusterserviceversions?labelSelector=!olm.copiedFrom&",
        "/apis/apiregistration.k8s.io/v1/apiservices?",
        "/apis/coordination.k8s.io/v1/leases?",
    ):
        get(f"{path}resourceVersion=0")
    for item in get("/api/v1/configmaps?resourceVersion=0", METADATA)["items"]:
        for owner in item["metadata"].get("ownerReferences", ()):
            get(f"/api/v1/namespaces/{item['metadata']['namespace']}/pods/{owner['name']}")


if __name__ == "__main__":
    main()
