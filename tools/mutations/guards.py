"""The guards of the executor and the gateway: by source file and the tests that notice, a text and its replacement."""

GUARDS = {
    ("engine/policy.py", "pure --ignore=tests/pure/test_properties.py"): [
        ("index < settings.max_changes", "True"),
        ("for each in case.steps.affects)", "for each in ())"),
        ("if may_wait and min_age and", "if False and"),
        ("(restrictions.opted_out,", "(False,"),
        ("(not may_repair(settings, case.fault.code),", "(False,"),
        ("(restrictions.local_instance,", "(False,"),
        ("if each.damaged)", "if False)"),
        ('if change.verb == "delete" and set(change.target.finalizers) - _PASSING_FINALIZERS', "if False"),
    ],
    ("engine/policy.py", "saved/test_partial.py"): [("(restrictions.unknown,", "(False,")],
    ("engine/scanning/restrictions.py", "pure --ignore=tests/pure/test_properties.py"): [
        ("if namespace and namespace.terminating", "if False and namespace.terminating")
    ],
    ("engine/writing/steps.py", "cluster/test_races.py"): [
        ("self._checked or access.recheck().again([self.case], written)", "[self.case]"),
        (" and self._is_same_repair(fresh)", ""),
        ("guarded(change.after, preconditions(target))", "change.after"),
        ("delete(target, preconditions(target),", "delete(target, {},"),
    ],
    ("engine/writing/steps.py", "cluster/test_acceptance.py -k lost"): [("if unsure and not access.dry:", "if False:")],
    ("engine/writing/steps.py", "cluster/test_upgrades.py -k moved_it_on"): [
        ("if self._unanswered and state is not WriteState.NOT_APPLIED and", "if False and")
    ],
    ("engine/writing/confirmation.py", "cluster/test_stops.py -k no_time_to_stand"): [
        (" and not self._is_worth_waiting(repair, reaction.sign)", "")
    ],
    ("engine/writing/confirmation.py", "cluster/test_races.py -k puts_back"): [
        (" and each.rounds < RACING_ROUNDS", "")
    ],
    ("engine/writing/confirmation.py", "cluster/test_faults.py -k read_back"): [
        ("self._read_back(repair, reaction)", "case.end_repaired(False)")
    ],
    ("engine/writing/read_back.py", "cluster/test_extensions.py -k never_arrived"): [
        ("if any(each == target", "if all(each == target"),
        ("cached=False", "cached=True"),
    ],
    ("engine/writing/steps.py", "cluster/test_acceptance.py -k cap"): [("if not places or", "if False or")],
    ("engine/executor.py", "cluster/test_acceptance.py -k question"): [
        ("if access.observer.asks and not dry", "if False")
    ],
    ("engine/reviewed.py", "cluster/test_apply.py -k skips"): [("_is_as_reviewed(case, reviewed) and ", "")],
    ("engine/reviewed.py", "cluster/test_apply.py -k gained"): [
        ("if not set(map(masked_text", "if False and set(map(masked_text")
    ],
    ("engine/writing/steps.py", "cluster/test_apply.py -k prompt_was_open"): [(" or has_new_warning", "")],
    ("engine/writing/steps.py", "cluster/test_upgrades.py -k scaled_down"): [
        ("if change.prepares_delete:", "if False:")
    ],
    ("engine/writing/steps.py", "cluster/test_leaks.py -k applies"): [(", change.propagation)", ")")],
    ("engine/writing/events.py", "cluster/test_leaks.py -k overlap"): [
        ("if not all(_is_beside(", "if not any(_is_beside(")
    ],
    ("engine/reviewed.py", "cluster/test_apply.py -k left_in"): [("if could_be_made:", "if False:")],
    ("engine/policy.py", "cluster/test_apply.py -k only_makes"): [(" if len(matches) == 1", "")],
    ("engine/scanning/loader.py", "cluster/test_races.py -k stale"): [
        ("(read.query), not self._consistent)", "(read.query), True)")
    ],
    ("engine/executor.py", "cluster/test_captures.py"): [('if access.settings.dry_run != "client":', "if True:")],
    ("engine/access.py", "cluster/test_instances.py -k lease"): [
        ("elif self.lease and not self.lease.held:", "elif False:")
    ],
    ("engine/policy.py", "pure/repairs"): [("repair.needs if steps.changes else ()", "()")],
    ("engine/writing/rewriting.py", "cluster/test_upgrades.py -k no_trim"): [
        ("_raise_for(refusals)", "pass"),
        ("if why := why_excluded(each, access.instance.scope, partial(_namespace, access)):", 'if why := "":'),
    ],
    ("gateway/questions.py", "cluster/test_preflight.py -k only_dry_runs"): [('"dryRun": "All", ', "")],
    ("gateway/cluster.py", "cluster/test_writing.py -k server_side"): [('["All"] if dry', "[] if dry")],
    ("gateway/cluster.py", "cluster/test_faults.py -k hammered"): [(">= _FAILURES_IN_A_ROW:", ">= 9999:")],
    ("gateway/cluster.py", "cluster/test_reading.py -k list"): [("if not token:", "if True:")],
    ("gateway/cluster.py", "cluster/test_faults.py -k 404"): [
        ("if failure.says_absent(name):", "if failure.status == 404:"),
        ("or not self._serves(view.KIND)", "or True"),
    ],
    ("gateway/listing.py", "cluster/test_faults.py -k JSON"): [('raise ValueError("it is not a list")', "pass")],
}
