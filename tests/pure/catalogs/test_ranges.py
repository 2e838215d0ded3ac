"""Each answer is that of github.com/blang/semver, which OLM and opm use."""

import pytest
from semver import Version

from repair.olm.ranges import contains, parse_range


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        (">=1.0.0 <2.0.0", "1.0.0 1.9.9 2.0.0-rc.1", "1.0.0-rc.1 2.0.0"),
        (">= 1.0.0  < 2.0.0 ", "1.5.0", "2.0.0"),
        (">1.2.5", "1.2.6", "1.2.5+7"),
        ("1.2.5+1", "1.2.5 1.2.5+2", "1.2.6"),
        ("<1.0.0 || >=2.0.0 !2.1.0", "0.9.0 2.0.0", "1.0.0 2.1.0"),
        ("1.2.x", "1.2.0 1.2.9", "1.1.9 1.3.0"),
        ("1.x", "1.5.0", "2.0.0"),
        ("1.x.x", "1.0.9", "1.5.0"),
        (">1.2.x", "1.3.0", "1.2.9"),
        ("<=1.2.x", "1.2.9", "1.3.0"),
        (">=1.2.x <1.4.x", "1.2.0 1.3.9", "1.4.0"),
        ("!1.2.x", "", "1.0.0 1.2.0 1.3.0"),
        (">=1.0.0-next", "1.0.0", "1.0.0-alpha"),
    ],
)
def test_what_a_range_contains(text, inside, outside):
    found = [each for each in f"{inside} {outside}".split() if contains(parse_range(text), Version.parse(each))]
    assert found == inside.split()


@pytest.mark.parametrize("text", ["v1.0.0", ">=1.0", ">=1.0.0, <2.0.0", "~1.0.0", "^1.0.0", "*", "", "1.0.0 ||"])
def test_what_is_no_range(text):
    with pytest.raises(ValueError, match="is not a range of versions"):
        parse_range(text)
