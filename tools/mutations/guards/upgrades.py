GUARDS = {
    ("repairs/rollback_refusals.py", "pure/checks/upgrades/test_what_can_be_seen.py"): [
        ("crd.converter or ", ""),
        (" or name in new.converts", ""),
    ],
    ("checks/upgrades/deployments.py", "pure/checks/upgrades/test_deployments.py"): [("if csv.is_held:", "if False:")],
    ("olm/crd_users.py", "pure/checks/upgrades -k another_operator"): [
        ("if (crd_name, version) in csv.crds", "if False")
    ],
    ("repairs/deleted_requirement.py", "pure/checks/upgrades -k share"): [
        ("    _require_newest_owner(csv, crds, snapshot)\n", "")
    ],
    ("repairs/resuming.py", "pure/checks/upgrades"): [
        ("if not plan.approved:", "if False:"),
        ("if bundle is None or bundle.deleting or not bundle.has_content:", "if False:"),
        ("if fails_forward(plan.namespace, context.snapshot):", "if False:"),
        ("if count != 1", "if False"),
        ("each.code != but", "False"),
        ("if plan.name not in neighbours.plans:", "if False:"),
        ("if other.order > plan.order:", "if False:"),
        ("if plan.installed(csv_name) and (", "if False and ("),
        ("if csv and (newer :=", "if False and (newer :="),
        ("if left and not any(", "if False and not any("),
    ],
    ("repairs/attempts.py", "pure/checks/upgrades"): [
        ("if attempts.made > len(_PAUSES):", "if attempts.made > 9:"),
        ("if attempts.made and", "if False and"),
    ],
    ("repairs/failed_plan.py", "pure/checks/upgrades"): [
        ("if facts.cause_remains:", "if False:"),
    ],
    ("checks/upgrades/failed_plans.py", "pure/checks/upgrades"): [("    if plan.under_way:\n", "    if False:\n")],
    ("repairs/stored_version.py", "pure/checks/upgrades"): [
        ("if crd.storage in versions:", "if False:"),
        ("crd.storage not in crd.served or ", ""),
        ("if dropped and context.settings.scope.namespaces:", "if False:"),
        ("resuming.resume(plan, context)", "Steps()"),
    ],
    ("repairs/stored_version.py", "cluster/test_upgrades.py -k no_trim"): [("{crd.uid} {crd.version}", "{crd.uid}")],
    ("engine/writing/rewriting.py", "cluster/test_upgrades.py -k no_trim"): [
        ("_raise_for(refusals)", "pass"),
        ("if why := why_off_limits(each, access.instance.scope, partial(_namespace, access)):", 'if why := "":'),
    ],
    ("model/change.py", "cluster/test_upgrades.py -k off_limits"): [
        ("each.namespace not in scope", "False"),
        ("namespace and namespace.opted_out", "False"),
    ],
    ("repairs/deleted_requirement.py", "pure/checks/upgrades"): [
        ("if ended and plan.created", "if False and plan.created"),
        ("if plan.steps_left:", "if False:"),
    ],
    ("checks/upgrades/requirements.py", "pure/checks/upgrades"): [("step.resolving == csv.name and _VIEWS", "_VIEWS")],
    ("repairs/immutable_deployment.py", "pure/checks/upgrades"): [("if not _belongs_to(each, chain):", "if False:")],
    ("checks/upgrades/deployments.py", "pure/checks/upgrades"): [
        (' and message.rstrip().endswith("field is immutable")', ""),
        ("csv.unmet or ", ""),
    ],
    ("repairs/rollback_refusals.py", "pure/checks/upgrades"): [
        ("if new.has_succeeded or", "if False or"),
        ("if crd is None or version not in crd.served:", "if False:"),
        ("if new.claims else", "if False else"),
        ("if why_not and (", "if False and ("),
        ("if shared or ", "if "),
    ],
    ("repairs/rollback_refusals.py", "cluster/test_upgrades.py -k gitops"): [
        ("if sub in context.written and not sub.manual:", "if False:")
    ],
}
