"""Connects the command, from a kubeconfig or from the pod's service account."""

from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from repair.bad_input import BadInput
from repair.gateway import impersonation, kubeconfig, pools, proxies, tokens
from repair.gateway.budget import Budget
from repair.gateway.kubeconfig import KubeContext
from repair.gateway.transport import Credentials, Transport
from repair.model.fields import Fields, Json
from repair.model.urls import is_http

_OTHER_CREDENTIALS = (
    "token",
    "tokenFile",
    "username",
    "auth-provider",
    "client-certificate",
    "client-certificate-data",
)
_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def find_context(path: str | None, name: str | None, environ: Mapping[str, str]) -> KubeContext:
    if paths := kubeconfig.files(path, environ):
        context = _with_valid_server(kubeconfig.select(paths, name))
        proxy = context.cluster.get("proxy-url") or proxies.from_environment(context.cluster["server"], environ)
        return context._replace(proxy=proxies.checked(proxy, context.name)) if proxy else context
    host, port = environ.get("KUBERNETES_SERVICE_HOST"), environ.get("KUBERNETES_SERVICE_PORT", "443")
    if name:
        raise BadInput(f"context {name!r} was asked for, but there is no kubeconfig")
    if not host:
        raise BadInput("there is no kubeconfig, and this is not a pod; pass --kubeconfig, or --from for saved files")
    if not (_SERVICE_ACCOUNT / "token").exists():
        raise BadInput(f"this pod has no service account token in {_SERVICE_ACCOUNT}")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = {"server": server, "certificate-authority": str(_SERVICE_ACCOUNT / "ca.crt")}
    # A cluster-wide proxy setting is for the way out, so none is used here.
    return _with_valid_server(KubeContext("in-cluster", cluster, {"tokenFile": str(_SERVICE_ACCOUNT / "token")}))


def _with_valid_server(context: KubeContext) -> KubeContext:
    server = context.cluster["server"]
    scheme, _, rest = server.partition("://") if "://" in server else ("https", "", server)
    server = f"{scheme.lower()}://{rest}"
    if not is_http(server):
        raise BadInput(f"the server of context {context.name!r} is not an http or https address")
    return context._replace(cluster=context.cluster | {"server": server})


def connect(context: KubeContext, budget: Budget, say: Callable[[str], None] = lambda line: None) -> Transport:
    """Raises `BadInput` for what the user wrote, and `ApiFailure` if there is no credential to be had.

    `say` is given warnings, and what a credential plugin prints for the user.
    """
    cluster, user, headers = context.cluster, context.user, impersonation.headers(context)
    url = urlsplit(cluster["server"])
    if url.username and not user.keys() & {"token", "tokenFile", "username", "exec", "auth-provider"}:
        user = user | {"username": unquote(url.username), "password": unquote(url.password or "")}
    if url.scheme == "http":
        if user:
            say(f"The server of context {context.name} is not https, so no credentials are sent to it")
        # No file is loaded and no plugin is run, but a proxy may still speak TLS.
        cluster, user = {pools.INSECURE: cluster.get(pools.INSECURE)}, {}

    def use_certificate(pem: bytes) -> None:
        pools.load_client_certificate(tls, pem)
        # The connections that are open have shown the last one.
        pool.clear()

    try:
        tls = pools.tls_context(cluster, user)
        pool = pools.pool_manager(tls, Fields(cluster).text("tls-server-name"), context.proxy)
        credentials = _static_credentials(user, context.name)
        # kubectl does not run a plugin either when there is another credential.
        if (spec := Fields(user).child("exec")) and user.keys().isdisjoint(_OTHER_CREDENTIALS):
            credentials = tokens.ExecPlugin(spec, cluster, budget, say, use_certificate).authorization
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(f"the credentials or the proxy of context {context.name!r} cannot be loaded: {error}") from None
    return Transport(context.cluster["server"], pool, credentials, lambda: headers)


def _static_credentials(user: Json, context: str) -> Credentials:
    provider, token, token_file = Fields(user).child("auth-provider"), str(user.get("token", "")), user.get("tokenFile")
    if token_file and Path(token_file).is_file():
        return lambda renew: tokens.from_file(Path(token_file))
    if token_file and not token:
        raise BadInput(f"the token file {token_file} does not exist")
    if provider.text("name") == "oidc":
        token = token or tokens.oidc_token(provider.child("config"), context)
    elif provider:
        raise BadInput(f"it uses the auth-provider {provider.text('name')!r}, which kubectl has dropped; use `exec`")
    if not token and {"username", "password"} <= user.keys():
        return lambda renew: pools.basic_auth(user["username"], user["password"])
    return lambda renew: tokens.bearer(token)
