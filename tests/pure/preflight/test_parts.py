import gc
import weakref
from functools import partial

import pytest

from repair import Snapshot
from repair.model.answers import Get
from repair.model.cause import Cause
from repair.model.locks import ConfigMap
from repair.model.snapshot import NotLoaded, Unknown
from repair.preflight.parts import run
from tests.support import objects as o


def test_no_further_part_runs_once_the_run_is_stopped():
    snapshot, ran = Snapshot.from_objects([]), []
    snapshot.stopped = lambda: "it was told to stop" if ran else ""

    def part():
        ran.append(part)
        return []

    with pytest.raises(Unknown, match="told to stop"):
        run([("", part)] * 3, "key", snapshot)
    assert len(ran) == 1


def test_the_lookups_of_all_parts_are_asked_for_together():
    snapshot = Snapshot(o.NOW)

    def one(name):
        return [Cause(f"{name}: {snapshot.get(ConfigMap, o.NS, name)}")]

    parts = [("alpha", lambda: [partial(one, name) for name in "abc"])]
    with pytest.raises(NotLoaded) as lack:
        run(parts, "key", snapshot)
    for query in lack.value.args:
        snapshot.learn(query, [])
    found = run(parts, "key", snapshot).blockers
    assert [(each.csv, each.summary) for each in found] == [("alpha", f"{name}: None") for name in "abc"]


def test_a_plan_that_needs_too_many_lookups_is_unknown_before_any_is_made():
    snapshot = Snapshot(o.NOW)
    parts = [("alpha", lambda: [partial(snapshot.ask, Get(f"/apis/g{each}/v1")) for each in range(1001)])]
    [gap] = run(parts, "key", snapshot).gaps
    assert "more than 1,000 APIs" in gap.reason
    snapshot.answer_questions(lambda questions: [pytest.fail(f"{each} was asked") for each in questions])


def test_an_index_that_lacks_a_lookup_keeps_none_of_its_data():
    snapshot, kept = Snapshot(o.NOW), []

    def index():
        data = {"large"}
        kept.append(weakref.ref(data))
        return snapshot.list(ConfigMap)

    for _ in range(2):
        with pytest.raises(NotLoaded):
            snapshot.derived(index)
    gc.collect()
    assert [each() for each in kept] == [None]
