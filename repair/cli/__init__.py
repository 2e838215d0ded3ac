"""The command: flags and environment in, a report and an exit status out."""
