"""Leader locks that keep an operator from working."""

from repair.checks.locks import elections, leader_for_life, not_leading

CHECKS = (*leader_for_life.CHECKS, *elections.CHECKS, *not_leading.CHECKS)
