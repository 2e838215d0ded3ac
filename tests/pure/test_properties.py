"""What holds for every cluster. The generator knows the truth that the objects only hint at."""

import json
from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st

from repair import Settings, Snapshot, plan
from repair.model.snapshot import Query
from repair.model.views import WHOLE_VIEWS, view_for
from tests.support import objects as o
from tests.support import scenes
from tests.support.operators import deployed_csv, failing_pod, workload
from tests.support.planning import applied, report

ALL = {"repair": scenes.EVERY_REPAIR, "max_changes": 1000}
PACKAGES, NAMESPACES = ("alpha", "beta"), ("team-a", "team-b")
NAMES = [f"{package}.v{major}.0.0" for package in PACKAGES for major in (1, 2, 3)]
PHASES = ["Succeeded"] * 4 + ["Replacing", "Pending", "Failed", "Installing", None]
many = settings(max_examples=300)


def maybe(*values):
    return st.sampled_from([None, *values])


@st.composite
def operators(draw, ns):
    objects = o.ground(ns)
    objects[0] = o.namespace(ns, annotations=draw(maybe(None, None, o.IGNORE)))
    for name in draw(st.lists(st.sampled_from(NAMES), unique=True, max_size=3)):
        package = name.partition(".")[0]
        objects.append(
            o.csv(
                name,
                ns,
                package=draw(maybe(package, package)),
                replaces=draw(maybe(*(each for each in NAMES if each.startswith(package)))),
                phase=draw(st.sampled_from(PHASES)),
                message=draw(maybe("unable to adopt APIService")),
                claims=draw(st.booleans()),
                labels=draw(maybe({f"operators.coreos.com/{package}.{ns}": ""})),
                reason=draw(maybe(*[None] * 8, "Copied")),
            )
        )
    for index in range(draw(st.integers(0, 2))):
        phase = draw(st.sampled_from(["Complete", "Complete", "RequiresApproval", "Failed"]))
        objects.append(o.install_plan(f"p{index}", [draw(st.sampled_from(NAMES))], ns, phase, draw(st.integers(1, 3))))
    for package in draw(st.lists(st.sampled_from(PACKAGES), unique=True)):
        own = [each for each in NAMES if each.startswith(package)]
        status = {
            "installed": draw(maybe(None, *own)),
            "current": draw(maybe(None, *own)),
            "plan": draw(maybe("p0", "p1")),
        }
        objects.append(
            o.subscription(package, ns, generated_by=draw(maybe("p0")), starting=draw(maybe(*NAMES)), **status)
        )
    return objects


@st.composite
def locks(draw):
    pod = o.pod(
        phase=draw(st.sampled_from(["Running", "Pending", "Failed", "Succeeded"])),
        running=draw(maybe(True)),
        deleting=draw(st.booleans()),
        uid=draw(maybe(None, "another")),
    )
    times = st.sampled_from([o.ago(seconds=2), o.ago(hours=2), o.OLD])
    election = {
        "duration": draw(st.sampled_from([15, 86400])),
        "renewed": draw(times | st.just(o.ago(days=-1))),
        "written": draw(st.none() | times),
    }
    lock = o.config_map(owners=draw(maybe([o.pod()], [o.pod()])), data=draw(maybe(None, {"k": "v"})))
    return [*draw(st.sampled_from([[], [pod]])), lock, o.lease(**election), o.annotated_lock("Endpoints", **election)]


@st.composite
def clusters(draw):
    api = o.api_service(draw(maybe(*NAMES)), owner_ns=draw(maybe(*NAMESPACES)))
    service = o.service(owners=[o.csv(draw(st.sampled_from(NAMES)))])
    return [
        *draw(operators("team-a")),
        *draw(operators("team-b")),
        api,
        *draw(st.sampled_from([[], [service]])),
        *draw(locks()),
    ]


def writes(result):
    return [change for each in result.findings if each.outcome == "planned" for change in each.changes]


@many
@given(clusters())
def test_applying_a_plan_and_planning_again_gives_no_change(objects):
    assert writes(report(applied(objects, report(objects, **ALL).findings), **ALL)) == []


@given(clusters(), st.randoms(use_true_random=False))
def test_the_order_of_objects_does_not_matter(objects, random):
    assert report(random.sample(objects, len(objects)), **ALL).to_dict() == report(objects, **ALL).to_dict()


@many
@given(clusters())
def test_a_subscription_is_never_bound_to_another_packages_csv_or_to_a_replaced_one(objects):
    for change in writes(report(objects, **ALL)):
        if bound := (change.after or {}).get("status", {}).get("installedCSV"):
            real = [each for each in real_csvs(objects) if each["metadata"]["namespace"] == change.namespace]
            assert bound.startswith(f"{change.name}.")
            assert bound in [each["metadata"]["name"] for each in real]
            assert bound not in [each["spec"].get("replaces") for each in real if each["metadata"]["name"] != bound]


def real_csvs(objects):
    return [
        each
        for each in objects
        if each["kind"] == "ClusterServiceVersion" and each.get("status", {}).get("reason") != "Copied"
    ]


@many
@given(clusters())
def test_an_apiservice_never_leaves_its_line(objects):
    def owner(cluster):
        labels = next((each["metadata"].get("labels", {}) for each in cluster if each["kind"] == "APIService"), {})
        wanted = (labels.get("olm.owner.namespace"), labels.get("olm.owner"))
        return next(
            (
                each
                for each in real_csvs(objects)
                if (each["metadata"]["namespace"], each["metadata"]["name"]) == wanted
            ),
            None,
        )

    before, after = owner(objects), owner(applied(objects, report(objects).findings))
    if after is not before:
        assert after["spec"]["apiservicedefinitions"]
        assert after["metadata"]["namespace"] == "team-a"
        assert before is None or (before["metadata"]["namespace"], before["metadata"]["name"]) == (
            "team-a",
            after["spec"]["replaces"],
        )


@many
@given(locks())
def test_a_live_leaders_lock_is_never_touched(objects):
    pod = next((each for each in objects if each["kind"] == "Pod"), None)
    touched = {change.kind for change in writes(report(objects, **ALL))}
    if pod and (
        pod["status"]["phase"] in ("Running", "Pending") or "running" in pod["status"]["containerStatuses"][0]["state"]
    ):
        assert touched == set()
    if objects[-2]["metadata"].get("managedFields", [{}])[0].get("time") == o.ago(seconds=2):
        assert touched <= {"ConfigMap"}


def with_hidden(objects, hidden):
    snapshot, chosen = Snapshot(o.NOW), Settings(**ALL)
    for kind, view in WHOLE_VIEWS.items():
        if kind is not hidden:
            snapshot.learn(
                Query(view),
                [
                    view(each)
                    for each in objects
                    if view_for(each["apiVersion"], each["kind"]) is view and view.matters(each)
                ],
            )

    result = plan(snapshot, chosen)
    assert result.errors == []
    return result


@given(clusters() | st.just(scenes.every_repair()))
def test_hiding_a_kind_never_adds_a_write(objects):
    seeing_all = writes(report(objects, **ALL))
    for kind in WHOLE_VIEWS:
        assert [each for each in writes(with_hidden(objects, kind)) if each not in seeing_all] == []


@st.composite
def running_operators(draw):
    """Old operators with any number of flaws, and the names of those that have none."""

    def sometimes(sound, *flawed):
        value = draw(st.sampled_from([sound] * (3 * len(flawed)) + list(flawed)))
        flaws.append(value != sound)
        return value

    flaws = []
    objects = [o.namespace(), *sometimes([o.operator_group()], [], [o.operator_group(), o.operator_group("second")])]
    objects += sometimes([o.catalog()], [], [o.catalog(state="CONNECTING")])
    shared, sound = any(flaws), set()
    for package in PACKAGES:
        flaws, name = [], f"{package}.v1.0.0"
        installed, current = sometimes((name, name), (None, None), (name, f"{package}.v2.0.0"), ("gone.v1", None))
        state = "AtLatestKnown" if current == name else None
        objects.append(o.subscription(package, installed=installed, current=current, state=state, plan=package))
        phase = draw(st.sampled_from(["Complete", "Complete", "Installing", "RequiresApproval", "Failed"]))
        objects += draw(st.sampled_from([[], [o.install_plan(package, [current or name], phase=phase)]]))
        csv = {"phase": sometimes("Succeeded", *PHASES[4:], "Deleting", "Odd"), "deleting": sometimes(False, True)}
        objects += sometimes([deployed_csv(name, **csv, claims=sometimes(False, True))], [])
        objects += sometimes(
            [workload(package)], [], [workload(package, ready=0)], [workload(package, ready=0, replicas=0)]
        )
        objects += draw(st.sampled_from([[], [failing_pod("ErrImagePull", name=package)]]))
        if not (shared or any(flaws)):
            sound.add(package)
    return objects, sound


def assert_accounted_for(result):
    codes = {each.code for each in result.findings}
    for operator in result.operators:
        assert set(operator.findings) <= codes
        assert operator.state != "progressing"
        assert operator.state != "stuck" or operator.findings
        assert operator.state != "unknown" or result.unchecked


@many
@given(running_operators(), st.sampled_from([None] * 12 + list(WHOLE_VIEWS)))
def test_an_old_operator_is_proved_healthy_or_has_a_finding_or_is_unchecked(cluster, hidden):
    objects, sound = cluster
    result = with_hidden(objects, hidden)
    assert_accounted_for(result)
    assert {each.subscription for each in result.operators if each.state == "healthy"} <= sound
    if hidden is None:
        assert [each.subscription for each in result.operators] == list(PACKAGES)
        assert all(each.state == "healthy" or each.findings for each in result.operators)


@given(clusters())
def test_every_subscription_and_real_csv_is_accounted_for(objects):
    result = report(objects, min_age="0s")
    assert_accounted_for(result)
    subs = [
        (each["metadata"]["namespace"], each["metadata"]["name"]) for each in objects if each["kind"] == "Subscription"
    ]
    assert [(each.namespace, each.subscription) for each in result.operators if each.subscription] == sorted(subs)
    assert {each["metadata"]["namespace"] for each in real_csvs(objects)} <= {
        each.namespace for each in result.operators
    }


def paths(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [*([path] if path else []), *(each for key, child in children for each in paths(child, (*path, key)))]


DROP = object()
#: Without these, `from_objects` raises.
TYPE_FIELDS = [("kind",), ("apiVersion",)]
SCENES = [scenes.every_repair(), scenes.every_report(), *(scenes.capture(name) for name in scenes.ANSWERS)]
ODD = [
    DROP,
    None,
    "",
    "x",
    "{",
    "\x1b[2J\n",
    0,
    -1,
    10**30,
    1.5,
    True,
    [],
    [None],
    ["x"],
    [{}],
    {},
    {"x": {}},
    "0001-01-01T00:00:00+01:00",
    "9999-12-31T23:59:59Z",
]


@settings(max_examples=1500)
@given(st.data())
def test_dropping_or_mistyping_any_field_never_crashes(data):
    objects = deepcopy(data.draw(st.sampled_from(SCENES[:2]) | st.sampled_from(SCENES)))
    for _ in range(3):
        parent = data.draw(st.sampled_from([each for each in objects if len(each) > len(TYPE_FIELDS)]))
        *steps, last = data.draw(st.sampled_from([each for each in paths(parent) if each not in TYPE_FIELDS]))
        for step in steps:
            parent = parent[step]
        if (value := data.draw(st.sampled_from(ODD))) is DROP:
            del parent[last]
        else:
            parent[last] = deepcopy(value)
    result = report(objects, **ALL, min_age="0s")
    assert json.loads(result.to_json())["errors"] == []
    assert result.to_text().replace("\n", "").isprintable()
