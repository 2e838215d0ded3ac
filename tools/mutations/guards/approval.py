GUARDS = {
    ("repairs/approval.py", "pure/repairs"): [
        ("if not _is_up_to(own.version, pin.version):", "if False:"),
        ("if csvs := pinned_version.outdated(plan, snapshot):", "if csvs := []:"),
        ("if each != own:", "if False:"),
        ("if trouble:", "if False:"),
        ("if preflight.verdict == Verdict.FAILS:", "if False:"),
        ("if not _is_up_to(other.version, limit):", "if False:"),
        ("one_for=sub.namespace,", ""),
    ],
    ("repairs/pinned_version.py", "pure/repairs"): [
        ("each.name in neighbours.plans and ", ""),
        ("each and each.approved and each.under_way", "False"),
    ],
    ("health/subscriptions.py", "pure/repairs"): [("if fault and fault.state:", "if False:")],
    ("engine/policy.py", "pure/repairs"): [("repair.needs if steps.changes else ()", "()")],
    ("repairs/resuming.py", "pure/repairs"): [("if old_role and ", "if False and ")],
}
