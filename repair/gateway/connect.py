"""Builds the command's client, from a kubeconfig or from the pod's service account."""

import ssl
import threading
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from kubernetes.client import ApiClient, Configuration
from kubernetes.config import load_kube_config_from_dict
from urllib3.exceptions import InsecureRequestWarning

from repair.gateway import impersonation, kubeconfig, pools, proxies
from repair.gateway.budget import Budget
from repair.gateway.kubeconfig import BadConfig, Context
from repair.gateway.tokens import ExecPlugin, TokenFile, oidc_token
from repair.gateway.transport import Transport
from repair.model.fields import Fields, Json
from repair.model.urls import is_http

IN_CLUSTER = "in-cluster"
#: The loader keeps inline certificates in temporary files, which contexts that connect at once would share.
_LOADING = threading.Lock()
_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def find_context(path: str | None, name: str | None, environ: Mapping[str, str]) -> Context:
    if paths := kubeconfig.files(path, environ):
        context = _with_valid_server(kubeconfig.select(paths, name))
        proxy = context.cluster.get("proxy-url") or proxies.from_environment(context.cluster["server"], environ)
        return context._replace(proxy=proxies.checked(proxy, context.name)) if proxy else context
    host, port = environ.get("KUBERNETES_SERVICE_HOST"), environ.get("KUBERNETES_SERVICE_PORT", "443")
    if name:
        raise BadConfig(f"context {name!r} was asked for, but there is no kubeconfig")
    if not host:
        raise BadConfig("there is no kubeconfig, and this is not a pod; pass --kubeconfig, or --from for saved files")
    if not (_SERVICE_ACCOUNT / "token").exists():
        raise BadConfig(f"this pod has no service account token in {_SERVICE_ACCOUNT}")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = {"server": server, "certificate-authority": str(_SERVICE_ACCOUNT / "ca.crt")}
    # A cluster-wide proxy setting is for the way out, so none is used here.
    return _with_valid_server(Context(IN_CLUSTER, cluster, {"tokenFile": str(_SERVICE_ACCOUNT / "token")}))


def _with_valid_server(context: Context) -> Context:
    server = context.cluster["server"]
    scheme, _, rest = server.partition("://") if "://" in server else ("https", "", server)
    server = f"{scheme.lower()}://{rest}"
    try:
        valid = is_http(server) and urlsplit(server).port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadConfig(f"the server of context {context.name!r} is not an http or https address")
    return context._replace(cluster=context.cluster | {"server": server})


def connect(context: Context, budget: Budget, say: Callable[[str], None] = lambda line: None) -> Transport:
    """Raises `BadConfig` for what the user wrote, and `ApiFailure` if there is no credential to be had.

    `say` is given warnings, and what a credential plugin prints for the user.
    """
    user, headers = dict(context.user), impersonation.headers(context)
    url = urlsplit(context.cluster["server"])
    if url.username and not user.keys() & {"token", "tokenFile", "username", "exec", "auth-provider"}:
        user |= {"username": unquote(url.username), "password": unquote(url.password or "")}
    if user and url.scheme == "http" and not proxies.is_loopback(url.hostname or ""):
        say(f"The server of context {context.name} is not https, so its credentials travel unencrypted")
    tokens = _token_source(user, context, budget, say)
    configuration, tls = _configuration(context, user)
    if tokens:

        def refresh(target: Any) -> None:
            token = tokens.token()
            target.api_key["BearerToken"] = f"Bearer {token}" if token else ""

        configuration.api_key["BearerToken"] = ""
        configuration.refresh_api_key_hook = refresh
    client: Any = ApiClient(configuration)
    try:
        client.rest_client.pool_manager = pools.pool_manager(tls, configuration.tls_server_name, context.proxy)
    except (ImportError, ValueError):
        raise BadConfig(f"the proxy for context {context.name!r} cannot be used") from None
    return Transport(client, tokens.renew if tokens else None, headers)


def _token_source(
    user: Json, context: Context, budget: Budget, say: Callable[[str], None]
) -> TokenFile | ExecPlugin | None:
    """Takes out of `user` what the client would read only once, or run without care."""
    spec, token_file = Fields(user).child("exec"), user.pop("tokenFile", None)
    user.pop("exec", None)
    provider = Fields(user).child("auth-provider")
    if provider.text("name") == "oidc":
        del user["auth-provider"]
        if not (token_file or "token" in user):
            user["token"] = oidc_token(provider.child("config"), context.name)
    if token_file and Path(str(token_file)).is_file():
        return TokenFile(Path(token_file))
    if token_file and "token" not in user:
        raise BadConfig(f"the token file {token_file} of context {context.name!r} does not exist")
    # kubectl does not run a plugin either when there is another credential.
    if not spec or user.keys() & {"token", "username", "client-certificate", "client-certificate-data"}:
        return None
    plugin = ExecPlugin(spec, context.cluster, budget, say)
    for key, field in (("client-certificate-data", "clientCertificateData"), ("client-key-data", "clientKeyData")):
        if pem := plugin.status.text(field):
            user[key] = b64encode(pem.encode()).decode()
    return plugin


def _configuration(context: Context, user: Json) -> tuple[Any, ssl.SSLContext]:
    configuration: Any = Configuration()
    document = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": context.cluster}],
        "users": [{"name": "it", "user": user}],
    }
    try:
        with _LOADING:
            load_kube_config_from_dict(  # type: ignore[no-untyped-call]
                document, client_configuration=configuration, persist_config=False
            )
            tls = pools.tls_context(configuration)
    except Exception as error:  # The loader raises whatever a wrong value happens to cause.
        raise BadConfig(f"the credentials of context {context.name!r} cannot be loaded: {error}") from None
    configuration.proxy = None
    if not configuration.verify_ssl:
        warnings.simplefilter("ignore", InsecureRequestWarning)
    return configuration, tls
