GUARDS = {
    ("cli/status.py", "cluster/test_command.py -k status_only_reads"): [(', fixed={"dry_run": "client"}', "")],
    ("cli/options.py", "pure/test_command_line.py -k wrong_flag"): [
        ('if self.contexts and self.dry_run == "none":', "if False:")
    ],
    ("cli/arguments.py", "pure/test_command_line.py -k yes"): [(' - {"--yes"}', "")],
    ("testing.py", "cluster/test_testing.py -k nothing_is_written"): [('fields | {"dry_run": "client"}', "fields")],
    ("cli/arguments.py", "pure/test_command_line.py -k wrong_flag"): [
        ("if name not in command.accepted:", "if False:"),
        ('if "version" in flags and words[1:]:', "if False:"),
    ],
    ("engine/waiting.py", "cluster/test_wait.py -k time_out"): [
        ("State.AWAITING_APPROVAL and arrived", "State.AWAITING_APPROVAL"),
        ("if arrived or not version else", "if True else"),
    ],
    ("output/summary.py", "pure/test_text.py"): [
        ("all(each.state in settled for each in report.operators)", "True"),
        ("return _read_the_operators(report) and ", "return "),
    ],
}
