"""What OLM would run into if it ran a plan. It is pure: the same code serves before approval and before a resume."""
