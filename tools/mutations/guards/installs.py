GUARDS = {
    ("checks/installs/unpacking.py", "pure/checks/installs/test_unpack_jobs.py"): [
        ("job.unpacks and job.failed", "job.failed"),
        ("job.unpacks and job.failed", "job.unpacks"),
    ],
    ("checks/installs/unpacking.py", "pure/checks/installs/test_root_causes.py"): [
        (" if job.namespace in settings.scope]", "]"),
    ],
    ("checks/installs/unpacking.py", "pure/checks/installs/test_unpack_pods.py"): [
        (" if not ((why := failures[job]) and why.repeats)]", "]")
    ],
}
