"""Takes out each safety guard in turn, in a copy of the project, and checks that a test then fails."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

#: By source file and the tests that should notice: a guard's text, and what takes its place.
GUARDS = {
    ("checks/subscriptions/__init__.py", "pure/test_subscriptions.py"): [("if len(twins) > 1:", "if False:")],
    ("checks/subscriptions/unbound.py", "pure/test_subscriptions.py"): [
        ("if any(each.going for each in relatives):", "if False:"),
        ("if not successors(each, csvs)]", "]"),
        ('if csv.phase == "Replacing":', "if False:"),
        ('if predecessor(csv, csvs) and csv.phase != "Succeeded":', "if False:"),
        ("is_older(csv, name, plans) is not False", "is_older(csv, name, plans)"),
        ('if sub.starting_csv not in ("", gone):', "if False:"),
        ("plan.under_way or (", "False or ("),
    ],
    ("checks/subscriptions/bound.py", "pure/test_subscriptions.py"): [
        ('if installed.phase == "Replacing":', "if False:"),
        ("plan.name == sub.plan or (plan.under_way and sub.current_csv in plan.bundles)", "False"),
        ("if attribution.packages and sub.package not in attribution.packages:", "if False:"),
        ("if fault or len(attribution.packages) > 1", "if False"),
    ],
    ("checks/subscriptions/faults.py", "pure/test_subscriptions.py"): [
        ("len(attribution.packages) == 1 and not holders", "not holders"),
        ("len(attribution.packages) == 1 and not holders", "len(attribution.packages) == 1"),
    ],
    ("checks/subscriptions/packages.py", "pure/test_subscriptions.py"): [
        ("plan.complete and csv_name in plan.bundles", "plan.complete"),
        ("plan.complete and csv_name in plan.bundles", "csv_name in plan.bundles"),
        ("if existing in bundles", ""),
    ],
    ("checks/subscriptions/binding.py", "pure/test_subscriptions.py"): [("if sub.generated_by is None:", "if True:")],
    ("model/olm.py", "pure/test_subscriptions.py"): [
        ('COPIED_FROM in meta.child("labels").raw', "False"),
        ('text("reason") == "Copied"', 'text("reason") == "?"'),
        ('or home not in ("", meta.text("namespace"))', ""),
    ],
    ("checks/apiservice_owner.py", "pure/test_apiservices.py"): [
        (' and owner.phase != "Failed"', ""),
        ('owner.phase == "Replacing" and cannot_adopt', "cannot_adopt"),
        ('owner.phase == "Replacing" and cannot_adopt', 'owner.phase == "Replacing"'),
        ("if len(lines(claiming)) > 1:", "if False:"),
        ("if len(lines(everywhere)) > 1 else", "if False else"),
        ("if any(each.going for each in claiming):", "if False:"),
        ("if api.installed_by:", "if False:"),
        ("if line[0].namespace != service.namespace:", "if False:"),
        ("if named and named not in line:", "if False:"),
        ("if not api.fully_labelled:", "if False:"),
        ("if before and (", "if False and ("),
        ("    require_owner_in_sight(api, terms.scope)\n", ""),
        ("if api.relabelled:", "if False:"),
    ],
    ("checks/apiservice_dead.py", "pure/test_apiservices.py"): [
        ("if not api.fully_labelled or api.installed_by:", "if False:"),
        ("if claimants(", "if False and claimants("),
    ],
    ("checks/leader_for_life.py", "pure/test_leader_for_life.py"): [
        ("if pod and not (pod.uid == owner.uid and pod.ended):", "if pod and not pod.ended:"),
        ("if pod and not (pod.uid == owner.uid and pod.ended):", "if pod and pod.uid != owner.uid:"),
        ("if owner is None or len(lock.owners) > 1:", "if owner is None:"),
        (" and not whole.has_content", ""),
        (" and not is_protected(lock, terms)", ""),
        ("if elders:", "if False:"),
    ],
    ("model/workloads.py", "pure/test_leader_for_life.py"): [(" and not self.has_running_container", "")],
    ("checks/elections.py", "pure/test_elections.py"): [
        (
            "record.holder and record.is_election):\n        return None\n    written",
            "record.holder):\n        return None\n    written",
        ),
        ("if not (silent or blocking) or is_protected(lock, terms):", "if not (silent or blocking):"),
        ("if holders.alive(pods) or not (silent or ended):", "if not (silent or ended):"),
        ("if holders.alive(pods) or not (silent or ended):", "if holders.alive(pods):"),
        ("if lock.written is None:", "if False:"),
        ("newest(lock.written, renewed)", "newest(renewed)"),
        ("or whole.has_content ", ""),
        (" or lock.owners:", ":"),
    ],
    ("checks/unpacking.py", "pure/test_root_causes.py"): [
        ("job.unpacks and job.failed", "job.failed"),
        ("job.unpacks and job.failed", "job.unpacks"),
        (" if namespace in terms.scope]", "]"),
    ],
    ("engine/policy.py", "pure --ignore=tests/pure/test_properties.py"): [
        ("if min_age and fault.since", "if False and fault.since"),
        ("if around.opted_out:", "if False:"),
        ("if not may_repair(settings, fault.code):", "if False:"),
        ("if around.local_instance:", "if False:"),
        ("if each.damaged)", "if False)"),
        (" and each.target.has_finalizers", " and False"),
    ],
    ("engine/policy.py", "dump/test_partial.py"): [("if around.unknown:", "if False:")],
    ("engine/scan.py", "pure --ignore=tests/pure/test_properties.py"): [
        ("[self._settings.max_changes :]", "[9999:]"),
        ("if namespace and namespace.terminating", "if False and namespace.terminating"),
    ],
    ("dump/coverage.py", "dump/test_partial.py"): [
        (" and place.kind not in _NEED_A_LIST", ""),
        (" and not _within(place, self._broken)", ""),
    ],
    ("dump/store.py", "dump/test_partial.py"): [
        ("view is Pod and self._has_newer_lock(place)", "False"),
        ("if coverage.is_a_sample(place):", "if False:"),
    ],
    ("engine/writer.py", "cluster/test_races.py"): [
        ("fresh = self._recheck(self._case) if self._may_write() else None", "fresh = self._case"),
        (" and _same_repair(self._case, fresh)", ""),
        ("guards = preconditions(change.target)", "guards = {}"),
        ("if all(_in_place(change, raw) for change, raw in objects):", "if True:"),
    ],
    ("engine/writer.py", "cluster/test_faults.py -k passing"): [("if failure.may_have_applied:", "if False:")],
    ("engine/loader.py", "cluster/test_races.py -k stale"): [("read, not self._consistent)", "read, True)")],
    ("engine/live.py", "cluster/test_captures.py"): [('if self._settings.dry_run != "client":', "if True:")],
    ("engine/live.py", "cluster/test_instances.py -k lease"): [
        ("elif self._lease and not self._lease.held:", "elif False:")
    ],
    ("gateway/cluster.py", "cluster/test_writing.py -k server_side"): [('{"dryRun": ["All"]} if dry', "{} if dry")],
    ("gateway/cluster.py", "cluster/test_faults.py -k hammered"): [(">= _FAILURES_IN_A_ROW:", ">= 9999:")],
    ("gateway/cluster.py", "cluster/test_reading.py -k list"): [("if not page.continue_token:", "if True:")],
    ("gateway/cluster.py", "cluster/test_faults.py -k 404"): [
        ("if failure.says_absent(name):", "if failure.status == 404:"),
        (" and not self._serves(view.KIND)", ""),
    ],
    ("gateway/listing.py", "cluster/test_faults.py -k JSON"): [('raise ValueError("it is not a list")', "pass")],
}


def mutations():
    return [(file, tests, *edit) for (file, tests), edits in GUARDS.items() for edit in edits]


def pytest(copy, tests):
    command = [sys.executable, "-B", "-m", "pytest", "-xq", "--deselect=tests/pure/test_mutations.py"]
    return subprocess.run([*command, *f"tests/{tests}".split()], cwd=copy, capture_output=True, text=True)


def is_noticed(copy, file, tests, guard, replacement):
    path = copy / "repair" / file
    original = path.read_text()
    path.write_text(original.replace(guard, replacement, 1))
    try:
        done = pytest(copy, tests)
    finally:
        path.write_text(original)
    # Anything but a failed test, such as a syntax error, proves nothing.
    return done.returncode == 1 and " failed" in done.stdout.splitlines()[-1]


def main():
    chosen = [each for each in mutations() if len(sys.argv) < 2 or any(word in each[0] for word in sys.argv[1:])]
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(ROOT, Path(folder) / "copy", ignore=shutil.ignore_patterns(".*", "__pycache__")))
        for tests in dict.fromkeys(each[1] for each in chosen):
            if pytest(copy, tests).returncode:
                sys.exit(f"tests/{tests} fails with every guard in place, so it can show nothing")
        for each in chosen:
            noticed = is_noticed(copy, *each)
            missed += not noticed
            print(f"{'noticed' if noticed else 'MISSED '} {each[0]}: {each[2].strip()!r} -> {each[3]!r}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} were noticed.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
