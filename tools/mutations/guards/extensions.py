GUARDS = {
    ("checks/extensions/releases.py", "pure/checks/extensions/test_releases.py"): [
        ("if not failures.release_is_pending(extension):", "if False:"),
    ],
    ("repairs/release_record.py", "pure/checks/extensions/test_releases.py"): [
        ("shown_while_off=False,", ""),
        ("if namespace not in settings.scope:", "if False:"),
        (" if each.release == extension.name", ""),
        ("each.revision is None or ", ""),
        (" or not each.created", ""),
        ("record = max(", "record = min("),
        ("not record.pending or ", ""),
        (" or record.deleting:", ":"),
        ("extension.uid not in [each.uid for each in record.owners]", "False"),
        ("began=record.created,", ""),
        ("_APPLY_TIME if is_newer else timedelta(0)", "timedelta(0)"),
    ],
    ("model/olm_v1.py", "pure/checks/extensions/test_releases.py"): [
        (' or not self.is_current("Progressing")', ""),
        (' if key != "annotations"', ""),
        (" = self.home = ", " = "),
    ],
}
