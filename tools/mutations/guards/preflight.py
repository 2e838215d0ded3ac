GUARDS = {
    ("gateway/questions.py", "cluster/test_preflight.py -k only_dry_runs"): [('"dryRun": "All", ', "")],
    ("preflight/verdict.py", "pure/preflight"): [("Verdict.UNKNOWN if unknown else ", "")],
    ("preflight/contents.py", "pure/preflight"): [("if room < 0:", "if False:")],
    ("preflight/deployments.py", "cluster/test_preflight.py -k metadata"): [("DETAIL = Detail.METADATA", "pass")],
}
