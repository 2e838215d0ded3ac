"""URLs that are safe to show."""

from urllib.parse import urlsplit


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
