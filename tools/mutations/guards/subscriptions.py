GUARDS = {
    ("checks/subscriptions/bound.py", "pure/checks/subscriptions/test_status.py -k blamed"): [
        (".packages) > 1", ".packages) >= 1")
    ],
    ("checks/subscriptions/status.py", "pure/checks/subscriptions/test_status.py"): [
        ("if len(twins) > 1:", "if False:")
    ],
    ("checks/subscriptions/unbound.py", "pure/checks/subscriptions/test_status.py"): [
        ("if any(each.terminating for chain in relatives for each in chain):", "if False:"),
        ("if not chains.successors(each)]", "]"),
        ("ambiguous.rolled_back(sub, csv, sub.recorded, snapshot) or ", ""),
        ('elif chains.predecessor(csv) and csv.phase != "Succeeded":', "elif False:"),
        ("plan.under_way or (", "False or ("),
    ],
    ("repairs/subscription_status.py", "pure/checks/subscriptions/test_status.py"): [
        ('if sub.starting_csv not in ("", gone):', "if False:")
    ],
    ("checks/subscriptions/bound.py", "pure/checks/subscriptions/test_status.py"): [
        (" or ambiguous.rolled_back(sub, installed, [], snapshot)", ""),
        ("plans.named(sub.plan) or any(plan.under_way for plan in plans.listing(sub.current_csv))", "False"),
        ("ambiguous.other_package(sub, installed, snapshot)", "None"),
        ("ambiguous.disputed(sub, installed, snapshot) or ", ""),
    ],
    ("checks/subscriptions/ambiguous.py", "pure/checks/subscriptions/test_status.py"): [
        ("len(attribution.packages) == 1 and not holders", "not holders"),
        ("len(attribution.packages) == 1 and not holders", "len(attribution.packages) == 1"),
    ],
    ("checks/subscriptions/ambiguous.py", "pure/checks/subscriptions"): [
        ('if csv.phase == "Replacing":', "if False:"),
        ("is_older(csv, name, plans) is not False", "is_older(csv, name, plans)"),
        ("return deleted_upgrade(sub.package, csv, snapshot)", 'return ""'),
    ],
    ("checks/subscriptions/status.py", "saved/test_partial.py"): [
        ("if fault and fault.facts and (gap", "if False and (gap")
    ],
    ("olm/plans.py", "pure/checks/subscriptions"): [("if plan.complete and not plan.deleting", "")],
    ("repairs/binding.py", "cluster/test_acceptance.py -k binding"): [
        ("if not satisfies(sub.binding, ours):", "if False:"),
        ("if sub.resolution_failed:", "if False:"),
    ],
    ("repairs/binding.py", "pure/checks/subscriptions/test_status.py"): [("if sub.generated_by is None:", "if True:")],
    ("model/olm/csv.py", "pure/checks/subscriptions/test_status.py"): [
        ('COPIED_FROM in meta.child("labels").raw', "False"),
        ('text("reason") == "Copied"', 'text("reason") == "?"'),
        ('or home not in ("", meta.text("namespace"))', ""),
    ],
}
