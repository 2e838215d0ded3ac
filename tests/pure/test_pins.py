"""What a version limit allows."""

import pytest

from repair.olm.pins import Limit

BELOW, AT, PAST, UNORDERED = (True, False, False), (True, True, False), (False, False, True), (False, False, False)


@pytest.mark.parametrize(
    ("limit", "version", "place"),
    [
        ("2.4.1", "2.4.0", BELOW),
        ("2.4.1", "2.4.1-rc.1", BELOW),
        (" v2.4.1\n", "v2.4.1", AT),
        ("2.4.1", "2.4.10", PAST),
        ("2.4.1-rc.1", "2.4.1", PAST),
        ("2.4.1+a", "2.4.1+a", AT),
        ("2.4.1+a", "2.4.1+b", UNORDERED),
        ("2.4.1", "2.4.1+b", UNORDERED),
        ("2.4.x", "1.9.0", BELOW),
        ("2.4.x", "2.4.0-202310201027", AT),
        ("v2.4.x", "2.4.99+0.1.p", AT),
        ("2.4.x", "2.5.0-rc.1", PAST),
        ("2.4.x", "2.40.0", PAST),
        ("2.x", "2.40.0", AT),
        ("2.x", "3.0.0-alpha", PAST),
        ("0.x", "1.0.0", PAST),
        ("latest", "99.0.0", AT),
        ("latest", "", UNORDERED),
        ("2.x", "two", UNORDERED),
    ],
)
def test_a_version_is_below_at_or_past_a_limit(limit, version, place):
    parsed = Limit.parse(limit)
    assert (parsed.allows(version), parsed.matches(version), parsed.is_passed_by(version)) == place


@pytest.mark.parametrize(
    "text", ["", "x", "*", "2", "2.4", "2.X", "2.*", "2.x.x", "2.x.1", "2.4.1.x", "02.x", "Latest", "vlatest", "<3.0.0"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="is not a version limit"):
        Limit.parse(text)


@pytest.mark.parametrize(
    ("limit", "running", "offered", "holds"),
    [
        ("2.4.1", "2.4.1", "", True),
        ("2.4.1", "2.5.0", "2.6.0", True),
        ("2.4.1", "2.4.0", "2.5.0", False),
        ("2.4.x", "2.4.0", "2.5.0", True),
        ("2.4.x", "2.4.0", "2.4.1", False),
        ("2.4.x", "2.3.0", "2.5.0", False),
        ("2.4.x", "", "2.5.0", False),
        ("latest", "2.4.0", "9.0.0", False),
    ],
)
def test_an_operator_is_at_its_pin_once_it_has_reached_it_and_may_go_no_further(limit, running, offered, holds):
    assert Limit.parse(limit).holds_at(running, offered) is holds
