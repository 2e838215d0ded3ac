"""What no output may show, and what an Event may not tell the readers of its namespace."""

import json

import pytest

from tests.support import approvals as a
from tests.support import objects as o
from tests.support import scenes
from tests.support import upgrades as u

PASSWORD = "hunter2"
ON = ("--repair=deployment-immutable", "--checks=deployment-immutable")


def with_a_password():
    *scene, deployment = u.selector_changed(message=f"via http://bob:{PASSWORD}@proxy: {u.IMMUTABLE}")
    deployment["spec"]["template"]["spec"]["containers"][0] |= {
        "env": [{"name": "PASSWORD", "value": PASSWORD}],
        "args": ["--db", PASSWORD],
        "livenessProbe": {"exec": {"command": ["ping", f"-p{PASSWORD}"]}},
        "readinessProbe": {"httpGet": {"port": 80, "httpHeaders": [{"name": "Authorization", "value": PASSWORD}]}},
    }
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(deployment)}
    deployment["metadata"]["annotations"] = applied
    return [*scene, deployment]


def messages(world, namespace):
    return [each["message"] for each in world.admin.events() if each["metadata"]["namespace"] == namespace]


@pytest.mark.parametrize("output", ["json", "text", "markdown"])
def test_no_report_shows_a_password(world, output):
    world.load(with_a_password())
    shown = world.command("--dry-run", "-o", output, *ON)
    assert "deployment-immutable" in shown.out.replace("\\", "")
    assert PASSWORD not in shown.out + shown.err


@pytest.mark.parametrize("log", ["json", "text"])
def test_neither_does_the_log_or_the_event(world, log):
    world.load(with_a_password())
    done = world.command(f"--log-format={log}", "--timeout=8s", *ON)
    [event] = messages(world, o.NS)
    assert ("PASSWORD" in done.err, "PASSWORD" in event) == (True, True)
    assert PASSWORD not in done.out + done.err + event


@pytest.mark.parametrize("as_in_0_3_1", [False, True])
def test_a_reviewed_report_applies_with_or_without_the_mask(world, as_in_0_3_1):
    world.load(with_a_password())
    plan = world.command("--dry-run", "-o", "json", *ON).report
    if as_in_0_3_1:
        changes = plan["findings"][0]["changes"]
        changes[:] = [changes[-1] | {"before": world.admin.get(with_a_password()[-1])}]
    (world.folder / "plan.json").write_text(json.dumps(plan))
    world.command("apply", world.folder / "plan.json", "--timeout=8s")
    assert world.admin.get(with_a_password()[-1])["metadata"]["deletionTimestamp"]


def test_a_refused_hop_tells_its_namespace_nothing_of_the_object_that_blocks_it(world):
    size = {"type": "object", "properties": {"size": {"type": "string", "enum": ["small"]}}}
    stricter = u.crd(schema={"type": "object", "properties": {"spec": size}})
    step = u.crd_step()
    step["resource"]["manifest"] = json.dumps(stricter)
    plan = a.waiting_plan("install-2", a.release("2.0.0", replaces="1.0.0"), more=[step])
    world.load([*a.waiting("2.0.0")[:-1], plan, u.crd(), o.namespace("team-b")])
    world.load([u.alpha("payroll", "team-b", spec={"size": "confidential"})])
    [finding] = world.run(repair="approve-up-to").findings
    [event] = messages(world, o.NS)
    assert "team-b/payroll" in " ".join(finding.evidence)
    assert "Nothing is approved" in event
    assert not [word for word in ("team-b", "payroll", "confidential") if word in event]


def test_each_side_of_an_overlap_is_told_of_it_without_the_name_of_the_other(world):
    world.load(scenes.overlap())
    world.run()
    [wide], [local] = messages(world, "operators"), messages(world, "shop")
    assert (wide.startswith("operator-overlap"), local.startswith("operator-overlap")) == (True, True)
    assert ("shop" in wide, "operators" in local) == (False, False)


def test_a_repaired_event_in_default_names_no_tenants_csv(world):
    world.load(scenes.renamed_api())
    [finding] = world.run().findings
    [event] = messages(world, "default")
    assert f"patch APIService {finding.name}" in event
    assert finding.changes[0].after["metadata"]["labels"]["olm.owner"] not in event
