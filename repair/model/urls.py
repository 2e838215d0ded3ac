"""The URLs of servers: whether one can be used, and how it is safe to show."""

import re
from urllib.parse import urlsplit


def is_http(url: str, *other_schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https", *other_schemes) and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def normalized(url: str) -> str:
    """The same for two spellings of one server."""
    return re.sub("^(https://.*):443$", r"\1", url.rstrip("/").lower())
