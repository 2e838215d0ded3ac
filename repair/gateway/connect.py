"""Connects the command, from a kubeconfig or from the pod's service account."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from repair.gateway import impersonation, kubeconfig, pools, proxies, tokens
from repair.gateway.budget import Budget
from repair.gateway.kubeconfig import BadConfig, KubeContext
from repair.gateway.transport import Credentials, Transport
from repair.model.fields import Fields, Json
from repair.model.urls import is_http

IN_CLUSTER = "in-cluster"
_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def find_context(path: str | None, name: str | None, environ: Mapping[str, str]) -> KubeContext:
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
    return _with_valid_server(KubeContext(IN_CLUSTER, cluster, {"tokenFile": str(_SERVICE_ACCOUNT / "token")}))


def _with_valid_server(context: KubeContext) -> KubeContext:
    server = context.cluster["server"]
    scheme, _, rest = server.partition("://") if "://" in server else ("https", "", server)
    server = f"{scheme.lower()}://{rest}"
    try:
        valid = is_http(server)
    except ValueError:
        valid = False
    if not valid:
        raise BadConfig(f"the server of context {context.name!r} is not an http or https address")
    return context._replace(cluster=context.cluster | {"server": server})


def connect(context: KubeContext, budget: Budget, say: Callable[[str], None] = lambda line: None) -> Transport:
    """Raises `BadConfig` for what the user wrote, and `ApiFailure` if there is no credential to be had.

    `say` is given warnings, and what a credential plugin prints for the user.
    """
    user, headers = dict(context.user), impersonation.headers(context)
    url = urlsplit(context.cluster["server"])
    if url.username and not user.keys() & {"token", "tokenFile", "username", "exec", "auth-provider"}:
        user |= {"username": unquote(url.username), "password": unquote(url.password or "")}
    if user and url.scheme == "http" and not proxies.is_loopback(url.hostname or ""):
        say(f"The server of context {context.name} is not https, so its credentials travel unencrypted")
    credentials = _credentials(user, context, budget, say)
    try:
        # Without TLS to the server no file is loaded, but a proxy may still speak TLS.
        plain = {pools.INSECURE: context.cluster.get(pools.INSECURE)}
        tls = pools.tls_context(context.cluster, user) if url.scheme == "https" else pools.tls_context(plain, {})
    except (OSError, ValueError, TypeError) as error:
        raise _unloadable(context, error) from None
    try:
        pool = pools.pool_manager(tls, Fields(context.cluster).text("tls-server-name"), context.proxy)
    except (ImportError, ValueError):
        raise BadConfig(f"the proxy for context {context.name!r} cannot be used") from None
    return Transport(context.cluster["server"], pool, credentials, lambda: headers)


def _credentials(user: Json, context: KubeContext, budget: Budget, say: Callable[[str], None]) -> Credentials:
    """A plugin's client certificate is added to `user`."""
    provider, plugin_spec = Fields(user).child("auth-provider"), Fields(user).child("exec")
    token, token_file = str(user.get("token", "")), user.get("tokenFile")
    if token_file and Path(str(token_file)).is_file():
        return lambda renew: tokens.from_file(Path(token_file))
    if token_file and not token:
        raise BadConfig(f"the token file {token_file} of context {context.name!r} does not exist")
    if provider.text("name") == "oidc":
        token = token or tokens.oidc_token(provider.child("config"), context.name)
    # kubectl does not run a plugin either when there is another credential.
    if plugin_spec and not (token or user.keys() & {"username", "client-certificate", "client-certificate-data"}):
        plugin = tokens.ExecPlugin(plugin_spec, context.cluster, budget, say)
        for key, field in (("client-certificate-data", "clientCertificateData"), ("client-key-data", "clientKeyData")):
            if pem := plugin.status.text(field):
                user[key] = b64encode(pem.encode()).decode()
        return plugin.authorization
    if provider.text("name") == "gcp":
        from repair.gateway.client import from_auth_provider

        try:
            return from_auth_provider({"auth-provider": provider.raw})
        except Exception as error:  # The client's loader raises whatever a wrong value happens to cause.
            raise _unloadable(context, error) from None
    if not token and {"username", "password"} <= user.keys():
        return lambda renew: pools.basic_auth(user["username"], user["password"])
    return lambda renew: tokens.bearer(token)


def _unloadable(context: KubeContext, error: Exception) -> BadConfig:
    return BadConfig(f"the credentials of context {context.name!r} cannot be loaded: {error}")
