"""Uses what the Kubernetes client holds. It is slow to import, so the command does without it where it can."""

from typing import Any

from kubernetes.client import ApiClient as ApiClient
from kubernetes.client import Configuration
from kubernetes.config import load_kube_config_from_dict

from repair.gateway.transport import Credentials, Transport
from repair.model.fields import Json


def transport_of(api_client: ApiClient) -> Transport:
    """With the client's connections, credentials and headers. It changes nothing in the client."""
    if not isinstance(api_client, ApiClient):
        raise TypeError(f"api_client must be a kubernetes.client.ApiClient, not {type(api_client).__name__}")
    client: Any = api_client

    def headers() -> list[tuple[str, str]]:
        return list((client.default_headers | ({"Cookie": client.cookie} if client.cookie else {})).items())

    server, pool = client.configuration.host, client.rest_client.pool_manager
    return Transport(server, pool, _authorization(client.configuration), headers)


def from_auth_provider(user: Json) -> Credentials:
    """For `gcp`, which kubectl has dropped and the client still has."""
    configuration = Configuration()
    document = {
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": {}}],
        "users": [{"name": "it", "user": user}],
    }
    load_kube_config_from_dict(document, "it", configuration, persist_config=False)  # type: ignore[no-untyped-call]
    return _authorization(configuration)


def _authorization(configuration: Any) -> Credentials:
    return lambda renew: str(configuration.auth_settings().get("BearerToken", {}).get("value") or "")
