"""Renderings of a report, and of the checks."""
