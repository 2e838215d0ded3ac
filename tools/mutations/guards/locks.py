GUARDS = {
    ("checks/locks/leader_for_life.py", "pure/checks/locks"): [
        ("if pod and not (pod.uid == owner.uid and pod.ended):", "if pod and not pod.ended:"),
        ("if pod and not (pod.uid == owner.uid and pod.ended):", "if pod and pod.uid != owner.uid:"),
        ("if owner is None or len(lock.owners) > 1:", "if owner is None:"),
        (" and same", ""),
        (" and not is_protected(lock, settings)", ""),
    ],
    ("repairs/stale_locks.py", "pure/checks/locks/test_leader_for_life.py"): [
        ("if oldest and (oldest.created or LONG_AGO) <= (facts.written or LONG_AGO):", "if False:")
    ],
    ("model/workloads.py", "pure/checks/locks/test_leader_for_life.py"): [(" and not self.has_running_container", "")],
    ("model/locks.py", "pure/checks/locks/test_elections.py"): [
        (">= _SHORTEST_RENEWAL", "> timedelta(0)"),
        ("newest(self.written, renewed)", "newest(renewed)"),
    ],
    ("checks/locks/elections.py", "pure/checks/locks/test_elections.py"): [
        (" and record.is_election", ""),
        (" or is_protected(lock, settings):", ":"),
        ("silent and expired", "silent"),
        ("if not (timed_out or search.proved_gone):", "if False:"),
        ("    if alive(pods):", "    if False:"),
        ("any(holder.live_namesakes(namespace) for namespace in namespaces)", "False"),
        ("(None,) if waiting and not (ended or timed_out) else ", ""),
        (" if holder.is_pod(pod)", ""),
        ("elif owner:", "elif False:"),
        (" or lock.owners:", ":"),
    ],
    ("repairs/stale_locks.py", "pure/checks/locks/test_elections.py"): [("if lock.written is None:", "if False:")],
    ("checks/locks/holders.py", "pure/checks/locks/test_elections.py"): [
        ('pod.phase != "Running" or ', ""),
        ("if _GENERATED.fullmatch(revision) else ()", ""),
        ("if not _RANDOM_PART.fullmatch(random_part):", "if False:"),
    ],
}
