import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.controlplane.server import free_ports
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.command import olm_repair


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
    assert (done.status, done.out.count("ERROR"), "unreachable: Connection refused" in done.out) == (1, 1, True)
    assert "Nothing is stuck" not in done.out


def test_an_expired_token_exits_1_and_says_so(world):
    done = dry_run(as_user(world, {"token": "s3cr3t"}))
    assert (done.status, "the token has expired" in done.out, "s3cr3t" in done.out + done.err) == (1, True, False)


def test_an_untrusted_certificate_is_named(world):
    done = dry_run(
        edited(world, "no-ca", lambda document: document["clusters"][0]["cluster"].pop("certificate-authority"))
    )
    assert (done.status, "is not trusted" in done.out) == (1, True)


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
    assert (done.status, done.verdicts) == (0, [("lock-owner-gone", "backup-lock", "repaired")])


def test_a_token_that_expires_mid_run_fails_the_rest_and_keeps_the_report(world, proxy):
    world.load(scenes.three_faults())
    proxy.rule = lambda seen: faults.status(401) if any(each.is_repair for each in proxy.seen) else None
    report = world.run(via=proxy)
    assert (sorted(each.outcome for each in report.findings), world.writes()) == (
        ["failed", "reported", "reported"],
        [],
    )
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
    assert (done.status, cause in done.out, proxy.seen) == (1, True, [])


def test_in_a_list_of_kubeconfigs_the_first_current_context_wins_and_none_is_rewritten(world):
    def other(document):
        document["current-context"] = document["contexts"][0]["name"] = "production"

    paths = [str(world.folder / "absent"), world.kubeconfig, edited(world, "second", other)]
    before = Path(world.kubeconfig).read_bytes()
    assert dry_run(":".join(paths)).err.startswith("Context local,")
    assert dry_run(":".join(paths), "--context=production").err.startswith("Context production,")
    assert Path(world.kubeconfig).read_bytes() == before


def test_a_relative_path_starts_at_its_kubeconfig_and_loopback_is_never_proxied(world):
    shutil.copy(world.plane.ca, world.folder / "ca.crt")
    kubeconfig = edited(
        world,
        "relative",
        lambda document: document["clusters"][0]["cluster"].update({"certificate-authority": "ca.crt"}),
    )
    assert dry_run(kubeconfig, HTTPS_PROXY=f"http://127.0.0.1:{free_ports(1)[0]}").status == 0


def test_a_proxy_url_is_used(world, proxy):
    def through(document):
        document["clusters"][0]["cluster"] = {"server": "http://127.0.0.1:1", "proxy-url": proxy.url}

    assert dry_run(edited(world, "proxied", through), NO_PROXY="*").status == 0
    assert proxy.seen


def test_impersonation_in_a_kubeconfig_is_kept(world):
    done = dry_run(as_user(world, {"token": world.plane.tokens["repair"], "as": "limited"}))
    assert (done.status, "may not list subscriptions" in done.out) == (1, True)
