"""The printed kubectl commands, run by a real shell."""

import json
import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import objects as o
from tests.support import scenes

EVERYTHING = {"repair": scenes.EVERY_REPAIR}


def state(world, objects):
    """Without what differs between two loads of the same objects."""
    found = []
    for each in filter(None, map(world.admin.get, objects)):
        meta = {key: each["metadata"].get(key) for key in ("name", "labels", "annotations")}
        kept = [meta, each.get("spec"), each.get("status")] if each["kind"] in ("Subscription", "Lease") else meta
        found.append(re.sub(r"[0-9a-f-]{36}|\d{4}-\d\d-\d\dT[\d:.]+Z", "_", json.dumps(kept, sort_keys=True)))
    return found


def commands(world):
    return [line for each in world.run(dry_run=True, **EVERYTHING).findings for line in each.commands]


def assert_same_effect(world, objects):
    world.admin.wipe()
    world.load(objects)
    untouched = state(world, objects)
    world.run(**EVERYTHING)
    repaired = state(world, objects)
    world.admin.wipe()
    world.load(objects)
    for line in commands(world):
        done = world.shell(line)
        assert done.returncode == 0, (line, done.stderr)
    assert untouched != state(world, objects) == repaired
    assert not (world.folder / "pwned").exists()


def test_the_commands_have_the_same_effect_as_every_repair(world):
    assert_same_effect(world, scenes.every_repair())


@settings(max_examples=6)
@given(st.text(st.characters(codec="utf-8"), min_size=1) | st.text("'\"`$\\!\n;&|(){}% a", min_size=1))
@example("'; touch pwned; '$(touch pwned)`touch pwned`\"\\\n\U0001f600\u2028\x85")
def test_the_commands_have_the_same_effect_whatever_characters_the_objects_hold(world, text):
    lock = o.annotated_lock(holder=text)
    lock["metadata"]["annotations"][o.LEADER] = json.dumps(
        json.loads(lock["metadata"]["annotations"][o.LEADER]) | {text: text}
    )
    sub = o.subscription(generated_by=text, plan=f"{text}-plan", annotations={"note": text})
    assert_same_effect(world, [*o.ground(), sub, o.csv(), lock, o.lease(holder=text)])


def test_the_kubectl_commands_fail_on_a_cluster_that_has_moved_on(world):
    objects = world.load(scenes.every_repair())
    lines = [line for line in commands(world) if line.startswith("kubectl")]
    for each in objects:
        world.admin.patch(each, {"metadata": {"labels": {"moved": "on"}}})
    before = state(world, objects)
    assert [line for line in lines if world.shell(line).returncode == 0] == []
    assert state(world, objects) == before


def test_the_next_steps_of_reported_findings_run_and_only_read(world):
    lines = []
    for scene in (
        scenes.every_report(),
        *map(scenes.capture, ("plan-failed.stuck", "two-groups.stuck", "catalog-missing.stuck")),
    ):
        world.load(scene)
        for line in commands(world):
            lines.append(line)
            done = world.shell(line, token=world.plane.tokens["repair"])
            # A log comes from the kubelet, and there is none.
            assert done.returncode == 0 or "no preferred addresses" in done.stderr, line
        assert world.writes() == []
        world.admin.wipe()
    assert len(lines) >= 8


def test_the_line_that_collects_takes_locks_and_bundles_and_no_other_config_map(world):
    bundle = o.config_map("0123456789abcde" * 4 + "f01", data={"csv.yaml": "a public bundle"})
    world.load([*scenes.dead_leader(), bundle, o.config_map("settings", data={"password": "s3cr3t"})])
    first = "kubectl get namespaces,pods -A -o json > first.json && olm-repair --from first.json -o json"
    collect = json.loads(world.shell(first).stdout)["collect"]
    done = world.shell(f"{collect} > more.json && olm-repair --from first.json more.json --min-age=0s -o json")
    assert "lock-owner-gone" in [each["code"] for each in json.loads(done.stdout)["findings"]]
    assert "a public bundle" in (world.folder / "more.json").read_text()
    assert "s3cr3t" not in (world.folder / "more.json").read_text()


def test_the_line_that_collects_what_a_dump_lacks_works(world):
    world.load(scenes.lost_status())
    first = (
        "kubectl get subscriptions.operators.coreos.com -A -o yaml > first.yaml && olm-repair --from first.yaml -o json"
    )
    collect = json.loads(world.shell(first).stdout)["collect"]
    for _ in range(3):
        report = json.loads(
            world.shell(f"{collect} >> more.json && olm-repair --from first.yaml more.json --min-age=0s -o json").stdout
        )
        if [each["outcome"] for each in report["findings"]] == ["planned"]:
            break
        collect = report["collect"]
    assert world.shell(report["findings"][0]["commands"][0]).returncode == 0
    assert world.run(dry_run=True).findings == []


def test_the_line_that_collects_saves_no_env_value_but_those_that_checks_read(world):
    secrets = {"DB_PASSWORD": 's3cr3t "a" \\', "LEADER_ELECTION_TOKEN": "s3cr3t", "NOT_WATCH_NAMESPACE": "s3cr3t"}
    containers = [o.container(watch=each, env=secrets | {"SHARD": ""}) for each in ("", "team-b", "$(DB_PASSWORD)")]
    deployments = [o.deployment(f"team-{ns}", each) for ns, each in zip("abc", containers, strict=True)]
    sub, csv = o.subscription(), o.csv()
    sub["spec"]["config"] = {"env": containers[0]["env"]}
    csv["spec"]["install"]["spec"] = {"deployments": [{"name": "widgets", "spec": deployments[0]["spec"]}]}
    objects = [*deployments, sub, csv, o.pod(spec={"initContainers": [containers[0] | {"name": "first"}]})]
    for each in objects:
        copies = {"kubectl.kubernetes.io/last-applied-configuration": "s3cr3t", "a.test/copy": json.dumps(each)}
        each["metadata"]["annotations"] = each["metadata"].get("annotations", {}) | copies
    world.load(objects)
    first = "kubectl get namespaces -o json > first.json && olm-repair --from first.json -o json"
    collect = json.loads(world.shell(first).stdout)["collect"].replace("kubectl get ", "kubectl get pods,", 1)
    done = world.shell(f"{collect} > more.json && olm-repair --from more.json --checks=operator-overlap -o json")
    saved = (world.folder / "more.json").read_text()
    assert "s3cr3t" not in saved
    assert saved.count('"name": "DB_PASSWORD"') == len(objects)
    [live] = world.run(dry_run=True, checks="operator-overlap").findings
    assert [each["summary"] for each in json.loads(done.stdout)["findings"]] == [live.summary]


def test_a_command_from_saved_files_does_not_take_the_lock_of_a_leader_that_was_not_saved(world):
    leader = o.pod("backup-7d9f8c6b5-k4w7q", "storage")
    lock = o.config_map("backup-lock", "storage", owners=[leader])
    world.load([o.namespace("storage"), o.pod("old", "storage", "Failed"), leader, lock])
    save = "kubectl get pods -A --field-selector=status.phase!=Running -o json; kubectl get ns,cm -A -o json"
    done = world.shell(f"({save}) > saved.json && olm-repair --from saved.json --min-age=0s -o json")
    [line] = json.loads(done.stdout)["findings"][0]["commands"]
    world.shell(line)
    assert world.admin.get(lock)
    world.admin.delete(leader)
    assert world.shell(line).returncode == 0
    assert not world.admin.get(lock)


def test_a_repair_of_several_steps_is_printed_as_a_command_that_keeps_an_opt_out(world):
    sub = o.subscription(generated_by="install-gone")
    world.load([*o.ground(), sub, o.csv()])
    [line] = commands(world)
    assert line == f"olm-repair --repair subscription-unbound --only Subscription/alpha -n {o.NS} --min-age=0s"
    world.admin.patch(sub, {"metadata": {"annotations": o.IGNORE}})
    assert world.shell(line, token=world.plane.tokens["repair"]).returncode == 0
    assert world.writes() == []
