GUARDS = {
    ("saved/coverage.py", "saved/test_partial.py"): [
        (" if place.kind not in _NEED_A_LIST", ""),
        (" and not _within(place, self._broken)", ""),
    ],
    ("saved/layout.py", "saved/test_collectors.py"): [
        ("not self._with_version.isdisjoint(self._with_olm)", "bool(self._with_version or self._with_olm)"),
        (", omitted=omitted", ""),
    ],
    ("saved/later.py", "saved/test_lookups.py"): [(" and not _NEXT_PAGE.search(ends)", "")],
    ("saved/store.py", "saved/test_partial.py"): [
        ("kind is Pod.KIND and self._has_newer_lock(place)", "False"),
        ("snapshot.sampled.add(place)", "pass"),
    ],
}
