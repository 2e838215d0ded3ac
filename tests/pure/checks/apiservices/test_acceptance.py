"""How new owner labels are judged by what OLM writes next."""

import pytest

from tests.support import objects as o
from tests.support.acceptance import sign, steps_of, written
from tests.support.upgrades import edited

V1, V2, KIND = "metrics.v1.0.0", "metrics.v2.0.0", "ClusterServiceVersion"
API = ("APIService", o.API)


def stale(*phases):
    """A replacement chain with these phases, and an APIService whose owner is gone."""
    chain = zip((V1, V2), (None, V1), phases, strict=False)
    csvs = [o.csv(name, replaces=older, phase=phase, claims=True) for name, older, phase in chain]
    return [*csvs, o.service(), o.api_service("gone")]


def owner(name, **metadata):
    return (*API, {"metadata": {"labels": {"olm.owner": name}} | metadata})


def phase(name, value):
    return (KIND, name, {"status": {"phase": value}})


ANSWERS = {
    "the CSV has succeeded": (stale("Failed"), [phase(V1, "Succeeded")], "ACCEPTED"),
    "the CSV has begun to install": (stale("Failed"), [phase(V1, "Installing")], "WORKING"),
    "one of two CSVs has begun to install": (stale("Pending", "Pending"), [phase(V1, "Installing")], "WORKING"),
    "the CSV was installing before": (stale("Installing"), [], "NONE"),
    "the CSV is only Pending again": (stale("Failed"), [phase(V1, "Pending")], "NONE"),
    "the CSV is gone": (stale("Failed"), [(KIND, V1, None)], "NONE"),
    "OLM is down": (stale("Failed"), [], "NONE"),
    "no CSV was held up": (stale("Succeeded"), [], "STANDS"),
    "OLM has handed it on": (stale("Replacing", "Failed"), [owner(V2)], "ACCEPTED"),
    "a stranger has taken it": (stale("Failed"), [owner("stranger")], "NONE"),
    "the old labels are back": (stale("Failed"), [owner("gone"), phase(V1, "Succeeded")], "STANDS"),
    "it has been made again": (stale("Replacing", "Failed"), [owner(V2, uid="another")], "STANDS"),
    "it is gone": (stale("Failed"), [(*API, None)], "STANDS"),
}


@pytest.mark.parametrize(("scene", "edits", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_the_sign_that_olm_gives_when(scene, edits, expected):
    steps = steps_of("apiservice-owner-stale", scene)
    later = written(scene, steps)
    for edit in edits:
        later = edited(later, *edit)
    assert sign(steps, later) == expected
