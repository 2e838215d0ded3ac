_ELECTIONS = "pure/checks/locks/test_elections.py"

GUARDS = {
    ("checks/locks/leader_for_life.py", "pure/checks/locks/test_leader_for_life.py"): [
        ("if pod and not (pod.uid == owner.uid and pod.ended):", "if pod and not pod.ended:"),
        ("if pod and not (pod.uid == owner.uid and pod.ended):", "if pod and pod.uid != owner.uid:"),
        ("if owner is None or len(lock.owners) > 1:", "if owner is None:"),
        (" and same", ""),
        (" and not is_protected(lock, settings)", ""),
        ("if oldest and (oldest.created or LONG_AGO) <= (written or LONG_AGO):", "if False:"),
    ],
    ("model/workloads.py", "pure/checks/locks/test_leader_for_life.py"): [(" and not self.has_running_container", "")],
    ("model/locks.py", _ELECTIONS): [(">= _SHORTEST_RENEWAL", "> timedelta(0)")],
    ("checks/locks/abandoned.py", _ELECTIONS): [
        (" and record.is_election", ""),
        (" or is_protected(lock, settings):", ":"),
        ("silent and expired", "silent"),
        ("if not (timed_out or search.proved_gone):", "if False:"),
        ("    if holders.alive(pods):", "    if False:"),
        ("if holders.alive(holders.named_anywhere(", "if not all(holders.named_anywhere("),
        ("(None,) if waiting and not (ended or timed_out) else ", ""),
        ("holders.is_pod(holder, pod) and ", ""),
        ("    if owner:", "    if False:"),
        ("if lock.written is None:", "if False:"),
    ],
    ("checks/locks/holders.py", _ELECTIONS): [
        ('pod.phase != "Running" or ', ""),
        ("if _GENERATED.fullmatch(revision) else ()", ""),
        ("if not _RANDOM_PART.fullmatch(random_part):", "if False:"),
    ],
    ("checks/locks/elections.py", _ELECTIONS): [
        ("newest(lock.written, renewed)", "newest(renewed)"),
        (" or lock.owners:", ":"),
    ],
}
