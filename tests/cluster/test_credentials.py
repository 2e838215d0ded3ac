import json
import shutil
import ssl
import subprocess
import sys
import time
from base64 import b64encode, urlsafe_b64encode
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import pytest
import time_machine
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from repair import run
from repair.gateway.budget import Budget, Pace
from repair.gateway.cluster import Cluster
from repair.gateway.connect import connect, find_context
from repair.model.resource import Namespace
from tests.controlplane.binaries import binary
from tests.controlplane.server import free_ports
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.command import Finished, environment, olm_repair, start
from tests.support.tunnels import tunnel


def dry_run(kubeconfig, *flags, **env):
    return olm_repair("--dry-run", "--timeout=10s", *flags, env={"KUBECONFIG": kubeconfig} | env)


def as_user(world, user, server=None):
    return world.plane.kubeconfig(world.folder / "user.kubeconfig", user=user, server=server)


def edited(world, name, edit):
    document = json.loads(Path(world.kubeconfig).read_text())
    edit(document)
    (world.folder / name).write_text(json.dumps(document))
    return str(world.folder / name)


def plugin(program):
    return {
        "exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", program]}
    }


def printing(token):
    return f"import json; print(json.dumps({{'status': {{'token': {token}}}}}))"


def test_an_unreachable_server_exits_1_and_says_so(world):
    done = dry_run(as_user(world, {"token": "t"}, f"https://127.0.0.1:{free_ports(1)[0]}"))
    assert done.status == 1, done.err
    assert done.out.count("ERROR") == 1
    assert "unreachable: Connection refused" in done.out
    assert "Nothing is stuck" not in done.out


def test_an_expired_token_exits_1_and_says_so(world):
    done = dry_run(as_user(world, {"token": "s3cr3t"}))
    assert done.status == 1, done.err
    assert "the token has expired" in done.out
    assert "s3cr3t" not in done.out + done.err


def test_an_untrusted_certificate_is_named(world):
    done = dry_run(
        edited(world, "no-ca", lambda document: document["clusters"][0]["cluster"].pop("certificate-authority"))
    )
    assert done.status == 1, done.err
    assert "is not trusted" in done.out


def test_a_token_file_that_is_rotated_mid_run_is_read_again(world, proxy):
    world.load(scenes.dead_leader())
    token_file, tokens = world.folder / "token", world.plane.tokens
    token_file.write_text(tokens["admin"] + "\n")

    def rule(seen):
        if seen.is_repair:
            token_file.write_text(tokens["repair"])
        return faults.status(401) if token_file.read_text().strip() not in seen.headers["Authorization"] else None

    proxy.rule = rule
    done = olm_repair("--kubeconfig", as_user(world, {"tokenFile": "token"}, proxy.url), "--min-age=0s", "-o", "json")
    assert done.status == 0, done.err
    assert done.verdicts == [("lock-owner-gone", "backup-lock", "repaired")]


def test_a_token_that_expires_mid_run_fails_the_rest_and_keeps_the_report(world, proxy):
    world.load(scenes.three_faults())
    proxy.rule = lambda seen: faults.status(401) if any(each.is_repair for each in proxy.seen) else None
    report = world.run(via=proxy)
    assert sorted(each.outcome for each in report.findings) == ["failed", "reported", "reported"]
    assert world.writes() == []
    assert {each.status for each in report.errors} == {401}


def test_a_credential_plugin_is_run_again_when_its_token_is_refused(world):
    marker = world.folder / "ran"
    program = f"import os; again = os.path.exists({str(marker)!r}); open({str(marker)!r}, 'w');"
    assert (
        dry_run(
            as_user(world, plugin(program + printing(f"{world.plane.tokens['repair']!r} if again else 'old'")))
        ).status
        == 0
    )


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("raise SystemExit('please log in')", "status 1: please log in"),
        ("print('hello')", "printed no credential"),
        ("import time; time.sleep(60)", "did not finish in time"),
    ],
)
def test_a_failing_plugin_is_the_cause_and_no_request_goes_out_without_credentials(world, proxy, program, cause):
    done = dry_run(as_user(world, plugin(program), proxy.url), "--timeout=2s")
    assert done.status == 1, done.err
    assert cause in done.out
    assert proxy.seen == []


def test_in_a_list_of_kubeconfigs_the_first_current_context_wins_and_none_is_rewritten(world):
    def other(document):
        document["current-context"] = document["contexts"][0]["name"] = "production"

    paths = [str(world.folder / "absent"), world.kubeconfig, edited(world, "second", other)]
    before = Path(world.kubeconfig).read_bytes()
    assert "Context local," in dry_run(":".join(paths)).err
    assert "Context production," in dry_run(":".join(paths), "--context=production").err
    assert Path(world.kubeconfig).read_bytes() == before


def test_a_relative_path_starts_at_its_kubeconfig_and_loopback_is_never_proxied(world):
    shutil.copy(world.plane.ca, world.folder / "ca.crt")
    kubeconfig = edited(
        world,
        "relative",
        lambda document: document["clusters"][0]["cluster"].update({"certificate-authority": "ca.crt"}),
    )
    assert dry_run(kubeconfig, HTTPS_PROXY=f"http://127.0.0.1:{free_ports(1)[0]}").status == 0


def signing_in(world, proxy):
    """As `kubectl proxy`, which takes plain requests and adds its own credentials."""
    proxy.rule = lambda seen: seen.headers.update(Authorization=f"Bearer {world.plane.tokens['repair']}")


def test_a_proxy_url_is_used(world, proxy):
    signing_in(world, proxy)

    def through(document):
        document["clusters"][0]["cluster"] = {"server": "http://127.0.0.1:1", "proxy-url": f"http://{proxy.address}"}

    assert dry_run(edited(world, "proxied", through), NO_PROXY="*").status == 0
    assert proxy.seen


def test_impersonation_in_a_kubeconfig_is_kept(world):
    done = dry_run(as_user(world, {"token": world.plane.tokens["repair"], "as": "limited"}))
    assert done.status == 1, done.err
    assert "may not list subscriptions" in done.out


def test_as_and_as_group_act_with_those_rights_and_are_carried_by_the_commands(world):
    world.load(scenes.dead_leader())
    flags = ["--as=jane", "--as-group=system:masters", "--as-group=ops"]
    done = dry_run(world.kubeconfig, *flags, "--min-age=0s", "-o", "json")
    assert done.status == 0, done.err
    assert done.report["findings"][0]["commands"][0].split()[-3:] == flags
    assert dry_run(world.kubeconfig, OLM_REPAIR_AS="jane", OLM_REPAIR_AS_GROUP="ops,system:masters").status == 0
    assert dry_run(world.kubeconfig, "--as=jane", "--as-group=ops,system:masters").status == 1


def test_as_replaces_only_the_user_of_a_kubeconfigs_impersonation(world, proxy):
    sent = set()

    def rule(seen):
        sent.add(tuple(each for each in seen.handler.headers.items() if each[0].startswith("Impersonate")))

    proxy.rule = rule
    fields = {"as": "other", "as-uid": "7", "as-groups": ["system:masters"], "as-user-extra": {"a.test/b": ["c", "d"]}}
    kubeconfig = as_user(world, {"token": world.plane.tokens["repair"]} | fields, proxy.url)
    assert dry_run(kubeconfig, "--as=jörg").status == 0
    assert sent == {
        (
            ("Impersonate-User", "jörg".encode().decode("latin-1")),
            ("Impersonate-Uid", "7"),
            ("Impersonate-Group", "system:masters"),
            ("Impersonate-Extra-a.test%2Fb", "c"),
            ("Impersonate-Extra-a.test%2Fb", "d"),
        )
    }


@pytest.mark.parametrize(
    ("fields", "flag", "cause"),
    [
        ({}, "--as-group=ops", "only with a user"),
        ({"as-groups": "ops"}, "--as=jane", "as-groups has the wrong type"),
        ({}, "--as=jane\nX: y", "a header cannot carry"),
        ({}, "--as=", "it is empty"),
    ],
)
def test_an_impersonation_that_cannot_be_made_sends_nothing(world, proxy, fields, flag, cause):
    done = dry_run(as_user(world, {"token": "t"} | fields, proxy.url), flag)
    assert done.status == 2, done.err
    assert cause in done.err
    assert proxy.seen == []


def certificate(name, issuer=None, is_authority=True):
    """The certificate and its key."""
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    signer, signing_key = (issuer[0].subject, issuer[1]) if issuer else (subject, key)
    now, hour = datetime.now(UTC), timedelta(hours=1)
    built = x509.CertificateBuilder(signer, subject, key.public_key(), 1, now - hour, now + hour)
    built = built.add_extension(x509.BasicConstraints(is_authority, None), True)
    built = built.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    return built.sign(signing_key, hashes.SHA256()), key


def as_pem(pair):
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return pair[0].public_bytes(pem), pair[1].private_bytes(pem, form, serialization.NoEncryption())


def encoded(pem):
    return b64encode(pem).decode()


def behind_tls(world, proxy, issuer, verifies_clients=False):
    """The proxy's address."""
    leaf, key = as_pem(certificate("server", issuer, is_authority=False))
    (world.folder / "server.pem").write_bytes(key + leaf + as_pem(issuer)[0])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(world.folder / "server.pem")
    if verifies_clients:
        tls.verify_mode = ssl.CERT_REQUIRED
        tls.load_verify_locations(cadata=as_pem(issuer)[0].decode())
    proxy.tls = tls
    return proxy.url


def test_an_intermediate_certificate_is_trusted_and_its_sibling_is_not(world, proxy):
    root = certificate("root")
    intermediate, sibling = certificate("intermediate", root), certificate("sibling", root)
    cluster = {"server": behind_tls(world, proxy, intermediate), "certificate-authority": "ca.pem"}
    kubeconfig = edited(world, "chain", lambda document: document["clusters"][0].update(cluster=cluster))
    for trusted, status in ((intermediate, 0), (sibling, 1)):
        (world.folder / "ca.pem").write_bytes("\ufeff# Główny\n".encode() + as_pem(trusted)[0])
        done = dry_run(kubeconfig)
        assert done.status == status
        assert ("is not trusted" in done.out) == bool(status)


@pytest.mark.parametrize("form", ["inline", "files", "plugin"])
def test_a_client_certificate_is_shown_to_the_server_and_no_key_is_left_behind(world, proxy, form):
    root, temp = certificate("root"), world.folder / "temp"
    server = behind_tls(world, proxy, root, verifies_clients=True)
    public, private = as_pem(certificate("jane", root, is_authority=False))
    (world.folder / "jane.crt").write_bytes(public)
    (world.folder / "jane.key").write_bytes(private)
    token = {"token": world.plane.tokens["repair"]}
    printed = {"status": token | {"clientCertificateData": public.decode(), "clientKeyData": private.decode()}}
    users = {
        "inline": token | {"client-certificate-data": encoded(public), "client-key-data": encoded(private)},
        "files": token | {"client-certificate": "jane.crt", "client-key": "jane.key"},
        "plugin": plugin(f"print({json.dumps(printed)!r})"),
    }

    def edit(document):
        document["clusters"][0]["cluster"] = {"server": server, "certificate-authority-data": encoded(as_pem(root)[0])}
        document["users"][0]["user"] = users[form]

    temp.mkdir()
    assert dry_run(edited(world, "mutual", edit), TMPDIR=str(temp)).status == 0
    assert list(temp.iterdir()) == []


@pytest.mark.parametrize(("value", "status"), [(True, 0), ("false", 1)])
def test_the_servers_certificate_goes_unchecked_only_if_the_kubeconfig_says_so(world, value, status):
    cluster = {"server": world.plane.url, "insecure-skip-tls-verify": value}
    done = dry_run(edited(world, "insecure", lambda document: document["clusters"][0].update(cluster=cluster)))
    assert done.status == status
    assert "InsecureRequestWarning" not in done.err


@pytest.mark.parametrize(("insecure", "status"), [(True, 0), (False, 1)])
def test_the_same_holds_for_a_proxy_in_front_of_a_plain_server(world, proxy, insecure, status):
    signing_in(world, proxy)
    address = behind_tls(world, proxy, certificate("root"))
    cluster = {"server": "http://127.0.0.1:1", "proxy-url": address, "insecure-skip-tls-verify": insecure}
    kubeconfig = edited(world, "proxied", lambda document: document["clusters"][0].update(cluster=cluster))
    assert dry_run(kubeconfig).status == status


def test_a_provider_that_kubectl_has_dropped_is_refused_and_nothing_is_sent(world, proxy):
    done = dry_run(as_user(world, {"auth-provider": {"name": "gcp", "config": {"access-token": "t"}}}, proxy.url))
    assert (done.status, proxy.seen) == (2, [])
    assert "'gcp', which kubectl has dropped" in done.err


def oidc(seconds_left, issuer):
    claims = urlsafe_b64encode(json.dumps({"exp": time.time() + seconds_left}).encode()).decode().rstrip("=")
    config = {"id-token": f"e30.{claims}.c2ln", "refresh-token": "r", "client-id": "c", "idp-issuer-url": issuer}
    return {"auth-provider": {"name": "oidc", "config": config}}


def test_an_oidc_token_is_used_until_it_expires_and_the_refresh_token_is_never_spent(world, proxy):
    done = dry_run(as_user(world, oidc(5, proxy.url), proxy.url))
    assert done.status == 1, done.err
    assert proxy.seen == []
    assert "has expired. To renew it, run `kubectl --context=local get" in " ".join(done.out.split())
    user = oidc(120, proxy.url)
    dry_run(as_user(world, user, proxy.url))
    token = user["auth-provider"]["config"]["id-token"]
    assert {each.headers["Authorization"] for each in proxy.seen} == {f"Bearer {token}"}


def test_what_a_plugin_says_is_shown_while_it_waits(world):
    marker = world.folder / "logged-in"
    program = f"""
import os, sys, time
print("enter the code ABCD", end="", file=sys.stderr, flush=True)
while not os.path.exists({str(marker)!r}): time.sleep(0.05)
{printing(repr(world.plane.tokens["repair"]))}"""
    child = start("--dry-run", "--timeout=30s", "--kubeconfig", as_user(world, plugin(program)))
    said = child.stderr.readline()
    marker.touch()
    assert "enter the code ABCD" in said
    assert Finished(child).status == 0


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_gets_its_password_and_looks_the_server_up(world, scheme):
    cluster = {"server": "https://api.example.test:6443", "tls-server-name": "kubernetes"}
    kubeconfig = edited(world, "far", lambda document: document["clusters"][0]["cluster"].update(cluster))
    with tunnel(scheme, world.plane.port) as server:
        address = f"127.0.0.1:{server.server_address[1]}"
        assert dry_run(kubeconfig, HTTPS_PROXY=f"{scheme}://me:p%40ss%3Aword@{address}").status == 0
        assert server.hosts == {"api.example.test"}
        refused = dry_run(kubeconfig, "--timeout=2s", HTTPS_PROXY=f"{scheme}://me:s3cr3t@{address}")
    assert refused.status == 1
    assert "s3cr3t" not in refused.out + refused.err
    assert "authentication" in refused.out.lower()


LIKE_KUBECTL = {
    "a second document": lambda text: f"{text}---\n",
    "tabs": lambda text: text.replace("kind: Config", "kind:\tConfig\t"),
    "JSON with tabs": lambda text: json.dumps(yaml.safe_load(text), indent="\t"),
    "names that look like times": lambda text: text.replace("user: local", "user: 12:30").replace(
        "- name: local\n  user", "- name: 12:30\n  user"
    ),
    "odd values in an extension": lambda text: f"{text}extensions:\n- name: x\n  extension: {{a: =, b: 0000-00-00}}\n",
    "a token beside a file that is gone": lambda text: text.replace("    token:", "    tokenFile: gone\n    token:"),
    "a scheme in capitals": lambda text: text.replace("https://", "HTTPS://"),
}


@pytest.mark.parametrize("edit", LIKE_KUBECTL.values(), ids=LIKE_KUBECTL)
def test_a_kubeconfig_that_kubectl_takes_is_taken(world, edit):
    text, path = yaml.safe_dump(json.loads(Path(world.kubeconfig).read_text())), world.folder / "odd.kubeconfig"
    path.write_text(edit(text))
    assert edit(text) != text
    kubectl = [binary("kubectl"), f"--kubeconfig={path}", "get", "--raw=/api"]
    subprocess.run(kubectl, env=environment(), check=True, capture_output=True)
    assert dry_run(str(path)).status == 0


@pytest.mark.parametrize("printed", ["status:\n  token: TOKEN", '\ufeff{"status": {"token": "TOKEN"}}'])
def test_a_plugin_may_print_yaml_or_a_byte_order_mark(world, printed):
    program = f"print({printed.replace('TOKEN', world.plane.tokens['repair'])!a})"
    assert dry_run(as_user(world, plugin(program))).status == 0


def test_a_user_and_password_in_the_servers_address_are_sent_and_never_shown(world, proxy):
    kubeconfig = edited(
        world,
        "basic",
        lambda it: (
            it["users"][0].update(user={})
            or it["clusters"][0]["cluster"].update(server=proxy.url.replace("://", "://me:s3%40cret@"))
        ),
    )
    done = dry_run(kubeconfig)
    assert {each.headers["Authorization"] for each in proxy.seen} == {
        f"Basic {urlsafe_b64encode(b'me:s3@cret').decode()}"
    }
    assert "s3%40cret" not in done.out + done.err


@pytest.mark.parametrize(
    ("user", "login"), [({"token": "t"}, ""), (plugin("raise SystemExit('it ran')"), ""), ({"as": "me"}, "me:pw@")]
)
def test_no_credential_is_sent_to_a_server_that_is_not_https(world, proxy, user, login):
    done = dry_run(as_user(world, user, f"http://{login}{proxy.address}"))
    assert {each.headers.get("Authorization") for each in proxy.seen} == {None}
    assert done.status == 1, done.err
    assert "is not https, so no credentials are sent to it" in done.err


def test_the_library_sends_none_there_either(world, proxy):
    client = world.client()
    client.configuration.host, client.cookie = f"http://{proxy.address}", "session=s3cr3t"
    client.set_default_header("authorization", "Bearer s3cr3t")
    proxy.rule = lambda seen: faults.status(401)
    assert "sent only over https" in run(client).errors[0].message
    assert {key.lower() for each in proxy.seen for key in each.headers}.isdisjoint({"authorization", "cookie"})


def plugin_with_a_log(world, proxy, **cluster):
    """A read through a plugin that prints a file, a way to say what it prints, and its runs so far."""
    printed, log = world.folder / "printed", world.folder / "runs"
    user = {"exec": {"command": "sh", "args": ["-c", f"cat {printed}; printf x >> {log}"]}}
    printed.write_text(json.dumps({"status": {"token": "first"}}))
    context = find_context(as_user(world, user, proxy.url), None, {})
    api = Cluster(connect(context._replace(cluster=context.cluster | cluster), Budget(60)), Budget(60), Pace(0.001))
    return (
        lambda: api.get(Namespace.KIND, None, "default"),
        lambda **status: printed.write_text(json.dumps({"status": status})),
        lambda: len(log.read_text()),
    )


def accepting(world, proxy, is_valid):
    def rule(seen):
        valid = is_valid(seen)
        seen.headers["Authorization"] = f"Bearer {world.plane.tokens['repair']}"
        return None if valid else faults.status(401)

    proxy.rule = rule


def test_a_plugin_is_run_once_for_each_token_that_is_refused_however_many_there_are(world, proxy):
    read, prints, runs = plugin_with_a_log(world, proxy)
    for token in "abcdef":
        prints(token=token)
        accepting(world, proxy, lambda seen, token=token: seen.headers["Authorization"] == f"Bearer {token}")
        assert read()
    assert runs() == 7


def test_a_plugins_certificate_is_replaced_each_time_that_it_expires(world, proxy):
    root, shown = certificate("root"), []
    behind_tls(world, proxy, root, verifies_clients=True)
    proxy.tls.verify_mode = ssl.CERT_OPTIONAL
    read, prints, runs = plugin_with_a_log(world, proxy, **{"certificate-authority-data": encoded(as_pem(root)[0])})
    accepting(world, proxy, lambda seen: (peer := seen.handler.connection.getpeercert()) and not shown.append(peer))
    with time_machine.travel(datetime.now(UTC)) as clock:
        for name in "abcde":
            public, private = (each.decode() for each in as_pem(certificate(name, root, is_authority=False)))
            expiry = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
            prints(clientCertificateData=public, clientKeyData=private, expirationTimestamp=expiry)
            assert read() and read()
            assert shown[-1]["subject"] == ((("commonName", name),),)
            clock.shift(timedelta(minutes=6))
    assert runs() == 6


def test_a_revoked_user_or_a_wrong_clock_does_not_run_the_plugin_for_every_request(world):
    log = world.folder / "runs"
    status = "{'token': os.urandom(8).hex(), 'expirationTimestamp': '2001-01-01T00:00:00Z'}"
    program = f"import json, os; open({str(log)!r}, 'a').write('x'); print(json.dumps({{'status': {status}}}))"
    assert dry_run(as_user(world, plugin(program))).status == 1
    assert log.read_text() == "xx"


def test_a_kubeconfig_in_json_may_hold_an_escaped_emoji(world):
    assert dry_run(edited(world, "emoji", lambda document: document.update(note="\U0001f600"))).status == 0
