import pytest

from repair.bad_input import BadInput
from repair.gateway import proxies

PROXY = "http://proxy.example.test:3128"
NAME, IPV4, IPV6 = "https://api.prod.example.test:6443", "https://192.0.2.7", "https://[2001:db8::7]:6443"
DIRECT = [
    (NAME, "*"),
    (NAME, "localhost, *.Example.test"),
    (NAME, ".example.test"),
    (NAME, "example.test"),
    (NAME, "api.prod.example.test"),
    (NAME, "*.example.test:6443"),
    (IPV4, "192.0.2.0/24"),
    (IPV4, "192.0.2.7:443"),
    (IPV6, "2001:db8::7"),
    (IPV6, "[2001:db8:0::7]:6443"),
    (IPV6, "2001:db8::/32"),
    ("https://localhost:6443", ""),
    ("https://127.0.0.2:6443", ""),
]
PROXIED = [
    (NAME, ""),
    (NAME, "ample.test"),
    (NAME, "*ample.test"),
    (NAME, ".api.prod.example.test"),
    (NAME, "example.test:443"),
    (NAME, "192.0.2.0/24,:6443,a/b"),
    (IPV4, "192.0.*"),
    (IPV4, ".2.7"),
    (IPV4, "2001:db8::/32"),
]


@pytest.mark.parametrize(("server", "rules"), DIRECT + PROXIED)
def test_no_proxy_is_read_as_kubectl_reads_it(server, rules):
    expected = "" if (server, rules) in DIRECT else PROXY
    assert proxies.from_environment(server, {"https_proxy": PROXY, "no_proxy": rules}) == expected


def test_the_upper_case_variable_of_the_servers_scheme_wins():
    variables = {"HTTPS_PROXY": "proxy.example.test:3128", "https_proxy": "a", "HTTP_PROXY": "b"}
    assert proxies.from_environment(NAME, variables) == PROXY
    assert proxies.from_environment(NAME, {"HTTP_PROXY": PROXY, "ALL_PROXY": PROXY}) == ""


@pytest.mark.parametrize("proxy", ["ftp://me:s3cr3t@proxy", "http://me:s3cr3t@proxy:port", "http://", 7])
def test_a_proxy_that_cannot_be_used_is_refused_without_its_password(proxy):
    with pytest.raises(BadInput, match=r"^the proxy for context 'prod' is not an http, https or socks5 address$"):
        proxies.checked(proxy, "prod")
