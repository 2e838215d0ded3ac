import pytest

from tests.support import extensions as x
from tests.support import objects as o
from tests.support.operators import running, state_of
from tests.support.planning import findings, only, report


def subscribed(*kinds, status="True"):
    return [*o.ground(), *running(conditions=[state_of(each, status, message="Use beta.\n") for each in kinds])]


def extension(*kinds, status="True"):
    made, deployment = x.running()
    made["status"]["conditions"] += [x.condition(each, "Deprecated", "Use beta.\n", status) for each in kinds]
    return [made, deployment]


pytestmark = pytest.mark.parametrize("operator", [subscribed, extension])


@pytest.mark.parametrize("kind", ["PackageDeprecated", "ChannelDeprecated", "BundleDeprecated"])
def test_the_publishers_message_is_quoted(operator, kind):
    assert only(operator("Deprecated", kind)).evidence == [f"{kind}: Use beta."]


def test_a_deprecated_operator_stays_healthy(operator):
    [found] = report(operator("PackageDeprecated")).operators
    assert (found.state, found.findings) == ("healthy", ["operator-deprecated"])


def test_a_deprecation_fails_no_gate(operator):
    assert not only(operator("PackageDeprecated")).needs_attention


def test_an_upgrade_is_no_way_out_of_a_deprecated_package(operator):
    assert "takes its place" in only(operator("BundleDeprecated", "PackageDeprecated")).advice


@pytest.mark.parametrize("status", ["False", "Unknown"])
def test_only_a_true_condition_counts(operator, status):
    assert findings(operator("PackageDeprecated", status=status)) == []
