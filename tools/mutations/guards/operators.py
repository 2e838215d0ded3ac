GUARDS = {
    ("health/subscriptions.py", "pure/checks/operators/test_states.py"): [
        ("yield from _workloads(csv, snapshot)", "pass"),
        ("yield from _apis(csv, snapshot)", "pass"),
        ("yield from _binding(sub, csvs, snapshot, settings)", "pass"),
    ],
    ("checks/ages.py", "pure/checks/operators/test_states.py"): [("bool(settings.min_age and since", "bool(since")],
    ("health/states.py", "pure/checks/operators/test_states.py"): [("if skipped := needs - codes:", "if False:")],
    ("health/states.py", "cluster/test_operators.py -k verdict_needs"): [("if code in needs", "if False")],
    ("health/findings.py", "pure/checks/operators/test_after_repairs.py"): [("if seen is None:", "if False:")],
    ("engine/scanning/root_causes.py", "pure/checks/installs/test_resolution.py"): [
        (" if not case.restrictions.opted_out)", ")"),
        ("if not any(case.steps.changes for case in group):", "if True:"),
    ],
    ("checks/installs/resolution.py", "pure/checks/upgrades/test_captures.py"): [
        ("if reading.transient else ()", "if False else ()")
    ],
    ("checks/pods/loops.py", "pure/checks/installs/test_pods_over_time.py"): [
        ("if container.done or ", "if "),
        ("return now - began < LATELY", "return True"),
        (" and each - HANDOVER > (pod.created or LONG_AGO)", ""),
    ],
}
