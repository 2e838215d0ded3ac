"""Uses what the Kubernetes client holds. It is slow to import, so the command does without it where it can."""

from typing import Any

from kubernetes.client import ApiClient as ApiClient

from repair.gateway.transport import Transport


def transport_of(api_client: ApiClient) -> Transport:
    """With the client's connections, credentials and headers. It changes nothing in the client."""
    if not isinstance(api_client, ApiClient):
        raise TypeError(f"api_client must be a kubernetes.client.ApiClient, not {type(api_client).__name__}")
    client: Any = api_client

    def headers() -> list[tuple[str, str]]:
        return list((client.default_headers | ({"Cookie": client.cookie} if client.cookie else {})).items())

    def authorization(renew: bool) -> str:
        return str(client.configuration.auth_settings().get("BearerToken", {}).get("value") or "")

    return Transport(client.configuration.host, client.rest_client.pool_manager, authorization, headers)
