import pytest

from repair import Settings
from tests.support import extensions as x
from tests.support import objects as o
from tests.support.operators import V1, V2, channel, package_manifest, states, words
from tests.support.planning import findings, only, report

CHECK = {"openshift_version": "4.19", "checks": "cluster-upgrade-blocked"}


def properties(*values):
    """Each value is JSON."""
    return "[" + ", ".join(f'{{"type": "olm.maxOpenShiftVersion", "value": {each}}}' for each in values) + "]"


def limited(*values, **fields):
    annotations = {o.PROPERTIES: f'{{"properties": {properties(*values)}}}'}
    return [*o.ground(), o.subscription(installed=V1), o.csv(annotations=annotations, **fields)]


def limited_extension(*values):
    declared = {"olm.properties": properties(*values)}
    return [x.extension(), o.deployment(o.NS, template_annotations=declared, labels=x.installed_by("alpha"))]


@pytest.mark.parametrize(
    ("limit", "target", "blocked"),
    [
        ('"4.16"', "4.17", True),
        ('"4.9"', "4.10", True),
        ('"4.17"', "4.17.9", False),
        ("4.10", "4.10", False),
        ("4.10", "4.11", True),
        ('"\\"4.18\\""', "v4.17", False),
        ('"4.23"', "5.0", False),
        ('"soon"', "4.17", True),
        ('"4.19.5"', "4.19", True),
        ('"4.20.0-rc.1"', "4.19", True),
        ('""', "4.19", True),
        ('"v4.19.0"', "4.19", False),
        ("5", "4.19", False),
    ],
)
def test_the_limit_is_read_as_openshift_reads_it(limit, target, blocked):
    assert states(limited(limit), openshift_version=target) == {
        "alpha": ("healthy", *["cluster-upgrade-blocked"] * blocked)
    }


def test_the_check_is_off_without_the_version():
    result = report(limited('"4.1"'))
    assert (result.findings, result.unchecked) == ([], [])


@pytest.mark.parametrize(
    ("offer", "said"),
    [
        (package_manifest(channel(version="2.0.0", max_openshift="4.17")), "has a version that fits: alpha.v2.0.0"),
        (package_manifest(channel(version="2.0.0", max_openshift="4.16")), "has no version that fits"),
        (package_manifest(channel(), channel("fast", "3.0.0")), "may have the same limit: fast (alpha.v3.0.0)"),
        (package_manifest(channel(), channel("fast", "3.0.0", max_openshift="4.17")), "fits: fast (alpha.v3.0.0)"),
        (package_manifest(channel(version="2.0.0")), "alpha.v2.0.0, whose limit the catalog does not show"),
        (package_manifest(channel(version="2.0.0", max_openshift="4.17.1")), "has no version that fits"),
        ([], "is unknown"),
    ],
)
def test_it_says_whether_the_channel_has_a_version_that_fits(offer, said):
    finding = only(limited('"4.16"'), offer, openshift_version="4.17", checks="cluster-upgrade-blocked")
    assert said in words(finding)


@pytest.mark.parametrize(
    "fields",
    [{"openshift_version": each} for each in ("4", "", "next", 4.10)] + [{"checks": "cluster-upgrade-blocked"}],
)
def test_a_bad_or_missing_version_is_refused(fields):
    with pytest.raises(ValueError, match=r"(?i)openshift.version"):
        Settings(**fields)


def test_two_limits_block_although_each_is_high_enough():
    assert "more than one" in only(limited('"4.20"', '"4.20"'), **CHECK).summary


def test_properties_that_openshift_cannot_read_block():
    assert "not valid JSON" in only(o.csv(annotations={o.PROPERTIES: "{"}), **CHECK).summary


def test_a_new_csv_blocks_at_once():
    assert only(limited('"4.18"', created=o.ago(seconds=1)), **CHECK).outcome == "reported"


@pytest.mark.parametrize(
    "objects",
    [[*limited('"4.18"', phase="Replacing"), o.csv(V2, replaces=V1)], limited('"4.18"', deleting=True)],
    ids=["replaced", "deleted"],
)
def test_a_csv_blocks_until_it_has_gone(objects):
    assert "being replaced or deleted" in words(only(objects, **CHECK))


def test_a_copy_does_not_block():
    assert findings(limited('"4.18"', reason="Copied"), **CHECK) == []


@pytest.mark.parametrize(
    ("values", "blocked"),
    [
        (['"4.18"'], True),
        (['"4.19.0"'], True),
        (['"v4.19"'], True),
        (["4.19"] * 2, True),
        (["4.20"], False),
        ([], False),
    ],
)
def test_an_extension_has_a_limit_too_and_a_stricter_form(values, blocked):
    assert [each.kind for each in findings(limited_extension(*values), **CHECK)] == ["ClusterExtension"] * blocked


def test_an_extension_whose_limit_cannot_be_seen_is_unchecked():
    assert [each.code for each in report(x.extension(), **CHECK).unchecked] == ["cluster-upgrade-blocked"]


def test_an_extension_that_has_installed_nothing_has_no_limit():
    assert report(x.extension(installed=None), **CHECK).unchecked == []
