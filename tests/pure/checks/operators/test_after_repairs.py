"""A repair alone proves nothing. Only a new scan can make an operator healthy."""

import pytest

from repair import Settings, Snapshot
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.source import Source
from repair.health.states import after_repairs
from repair.model.report import Outcome
from tests.support import objects as o
from tests.support.operators import running
from tests.support.planning import report

BROKEN = [*o.ground(), *running(bound=False)]
HEALED = [*o.ground(), *running()]
STILL_FAILING = [*o.ground(), *running(conditions=[o.condition("ResolutionFailed", "something")])]


@pytest.mark.parametrize(
    ("outcome", "afterwards", "state"),
    [
        (Outcome.REPAIRED, HEALED, "healthy"),
        (Outcome.REPAIRED, STILL_FAILING, "progressing"),
        (Outcome.REPAIRED, [], "unknown"),
        (Outcome.FAILED, HEALED, "stuck"),
    ],
)
def test_the_state_is_what_the_new_scan_proves(outcome, afterwards, state):
    results = Scan(Source(Snapshot.from_objects(BROKEN, o.NOW)), Settings()).everything()
    [case] = results.cases
    case.end(outcome)
    [operator] = after_repairs(results.operators, results.cases, [o.NS], report(afterwards).operators)
    assert (operator.state, operator.findings) == (state, ["subscription-unbound"])
