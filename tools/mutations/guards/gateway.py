GUARDS = {
    ("gateway/cluster.py", "cluster/test_writing.py -k server_side"): [('{"dryRun": ["All"]} if dry', "{} if dry")],
    ("gateway/cluster.py", "cluster/test_faults.py -k hammered"): [(">= _FAILURES_IN_A_ROW:", ">= 9999:")],
    ("gateway/cluster.py", "cluster/test_reading.py -k list"): [("if not page.continue_token:", "if True:")],
    ("gateway/cluster.py", "cluster/test_faults.py -k 404"): [
        ("if failure.says_absent(name):", "if failure.status == 404:"),
        ("or not self._serves(view.KIND)", "or True"),
    ],
    ("gateway/listing.py", "cluster/test_faults.py -k JSON"): [('raise ValueError("it is not a list")', "pass")],
}
