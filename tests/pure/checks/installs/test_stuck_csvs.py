import pytest

from tests.support import objects as o
from tests.support.planning import only
from tests.support.upgrades import using


@pytest.mark.parametrize(
    ("message", "summary", "advice"),
    [
        ("conflicting CRD owner in namespace", "beta.v1.0.0 in this namespace owns", "Uninstall one"),
        ("webhook rules cannot include the OLM group", "the OLM group", "corrected bundle"),
        ("install strategy invalid: unrecognized install strategy", "unrecognized", "corrected bundle"),
        ("install timeout", "install timeout", "pods"),
    ],
)
def test_the_advice_points_to_the_pods_only_where_olm_got_as_far_as_them(message, summary, advice):
    finding = only(o.ground(), using(o.csv(phase="Failed", message=message)), using(o.csv("beta.v1.0.0")))
    assert (summary in finding.summary, advice in finding.advice) == (True, True)
