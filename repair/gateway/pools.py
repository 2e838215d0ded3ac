"""The connections to a server: whom they trust, and the proxy that they go through."""

import ssl
import warnings
from base64 import b64decode, b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

from urllib3 import PoolManager, ProxyManager
from urllib3.exceptions import InsecureRequestWarning

from repair.model.fields import Json

INSECURE = "insecure-skip-tls-verify"
_CONNECTIONS = 16


def tls_context(cluster: Json, user: Json) -> ssl.SSLContext:
    """Loads the files now: a broken one is the user's to fix, and should not look like trouble with the network."""
    authority = _pem(cluster, "certificate-authority")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authority is None:
        tls.load_default_certs()
    else:
        # Comments between the certificates may be in any language.
        tls.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
    # Go trusts any certificate that it is given, such as an intermediate one.
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if cluster.get(INSECURE) in (True, "true"):
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        warnings.simplefilter("ignore", InsecureRequestWarning)
    certificate, key = _pem(user, "client-certificate"), _pem(user, "client-key")
    if user.keys() & {"client-certificate-data", "client-key-data"} and certificate is not None:
        load_client_certificate(tls, certificate + b"\n" + (key or b""))
    elif certificate is not None:
        tls.load_cert_chain(user["client-certificate"], user.get("client-key"), password="")
    return tls


def load_client_certificate(tls: ssl.SSLContext, pem: bytes) -> None:
    """OpenSSL takes a key only from a file."""
    with TemporaryDirectory() as folder:
        Path(folder, "client.pem").write_bytes(pem)
        tls.load_cert_chain(Path(folder, "client.pem"), password="")


def _pem(entry: Json, key: str) -> bytes | None:
    """Inline data wins over a file."""
    if f"{key}-data" in entry:
        return b64decode(entry[f"{key}-data"])
    return Path(entry[key]).read_bytes() if key in entry else None


def basic_auth(user: str, password: str) -> str:
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"


def pool_manager(tls: ssl.SSLContext, server_name: str, proxy: str) -> PoolManager:
    settings: dict[str, Any] = {"ssl_context": tls, "cert_reqs": tls.verify_mode, "maxsize": _CONNECTIONS}
    if server_name:
        settings["server_hostname"] = server_name
    if not proxy:
        return PoolManager(**settings)
    url = urlsplit(proxy)
    address, user, password = url.netloc.rpartition("@")[2], unquote(url.username or ""), unquote(url.password or "")
    if url.scheme.startswith("socks"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # Go always leaves it to the proxy to look the name up, which is often the only place where that works.
        return SOCKSProxyManager(f"socks5h://{address}", user or None, password or None, **settings)
    headers = {"Proxy-Authorization": basic_auth(user, password)} if user else {}
    # As in Go, a proxy that speaks TLS is checked against the cluster's certificate authority.
    return ProxyManager(
        f"{url.scheme}://{address}",
        proxy_headers=headers,
        proxy_ssl_context=tls if url.scheme == "https" else None,
        **settings,
    )
