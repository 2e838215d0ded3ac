GUARDS = {
    ("checks/apiservices/owner.py", "pure/checks/apiservices/test_apiservices.py"): [
        (' and owner.phase != "Failed"', ""),
        ('owner.phase == "Replacing" and cannot_adopt', "cannot_adopt"),
        ('owner.phase == "Replacing" and cannot_adopt', 'owner.phase == "Replacing"'),
        ("if len(chains.all) > 1:", "if False:"),
        ("if len(Chains(everywhere).all) > 1 else", "if False else"),
        ("if any(each.terminating for each in claiming):", "if False:"),
        ("if api.installed_by:", "if False:"),
        ("if chain[0].namespace != api.home:", "if False:"),
        ("if named and named not in chain:", "if False:"),
        ("if not api.fully_labelled:", "if False:"),
        ("if before and (", "if False and ("),
        ("    require_owner_in_scope(api, settings.scope)\n", ""),
    ],
    ("repairs/apiservice_owner.py", "pure/checks/apiservices/test_apiservices.py"): [
        ("if has_owner and api.relabelled:", "if False:")
    ],
    ("checks/apiservices/dead.py", "pure/checks/apiservices/test_apiservices.py"): [
        ("if not api.fully_labelled or api.installed_by:", "if False:"),
        ("if not all(each.deleting for each in claiming):", "if False:"),
    ],
}
