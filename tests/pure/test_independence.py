"""What is found in one namespace depends neither on the order of the checks, nor on an unrelated namespace."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from repair.engine.scanning import scan
from repair.registry import CHECKS, CODES, REPAIRS
from tests.support import approvals, scenes
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.planning import report

NEEDED_ELSEWHERE = [*u.stored_version(), u.using(o.csv("gamma.v1.0.0", "team-b"), "v1alpha1", "required")]
SCENES = [
    NEEDED_ELSEWHERE,
    u.stored_version(),
    u.api_came_later(),
    u.requirement_deleted(),
    u.selector_changed(),
    scenes.lost_status(),
    scenes.dead_leader(o.NS),
    approvals.with_beta("2.0.0"),
]
LEFT = o.condition(
    "NamespaceContentRemaining", "Some resources are remaining: widgets.other.test has 1 resource instances"
)
TERMINATING = [o.namespace("shop", deleting=True) | {"status": {"phase": "Terminating", "conditions": [LEFT]}}]
UNRELATED = [TERMINATING, [*o.ground("shop"), *o.installed("cart", "shop", bound=False)], scenes.dead_leader("shop")]


def found(*objects):
    result = report(*objects, repair=[name for name, code in CODES.items() if code in REPAIRS]).to_dict()
    return [each for part in ("findings", "operators") for each in result[part] if each["namespace"] == o.NS]


@settings(max_examples=60)
@given(st.sampled_from(SCENES), st.sampled_from(UNRELATED), st.permutations(range(len(CHECKS))))
@example(NEEDED_ELSEWHERE, TERMINATING, range(len(CHECKS))[::-1])
@example(NEEDED_ELSEWHERE, TERMINATING, range(len(CHECKS)))
def test_a_namespace_gets_the_same_findings_and_states(monkeypatch, scene, unrelated, order):
    alone = found(scene)
    with monkeypatch.context() as patched:
        patched.setattr(scan, "CHECKS", tuple(CHECKS[index] for index in order))
        assert found(scene, unrelated) == alone
