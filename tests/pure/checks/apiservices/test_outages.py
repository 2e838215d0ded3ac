from datetime import timedelta
from types import SimpleNamespace

import pytest

from repair.checks.apiservices.webhooks import examine_conversion
from repair.model.crds import CRD
from repair.model.scope import Scope
from repair.model.snapshot import NotLoaded, Snapshot
from tests.support import objects as o
from tests.support.operators import (
    JUST_NOW,
    V1,
    converting_crd,
    endpoint_slice,
    endpoints,
    running,
    state_of,
    states,
    with_spec,
    with_status,
    words,
    workload,
)
from tests.support.planning import findings, only, verdicts

OWNER = [*o.ground(), o.subscription(installed=V1), o.csv(claims=True), o.service()]
HOOK = with_spec(o.service("hook"), selector={"app": "alpha"})


def down(reason, message="", since=o.OLD, owner=V1):
    return with_status(o.api_service(owner), conditions=[state_of("Available", "False", reason, message, since)])


@pytest.mark.parametrize(
    ("api", "said"),
    [
        (down("MissingEndpoints"), "no ready endpoints"),
        (down("FailedDiscoveryCheck", "x509: certificate has expired or is not yet valid"), "Secret metrics-cert"),
        (down("FailedDiscoveryCheck", "context deadline exceeded"), "cannot reach it"),
    ],
)
def test_an_api_that_does_not_answer_is_reported_with_its_harm(api, said):
    assert states(OWNER, api) == {"alpha": ("stuck", "apiservice-unavailable")}
    assert all(each in words(only(OWNER, api)) for each in (said, "discovery", "deletion of every namespace"))


def test_an_api_that_is_starting_or_is_not_an_operators_is_left_alone():
    assert findings(OWNER, down("MissingEndpoints", since=JUST_NOW)) == []
    assert findings(o.service(), down("MissingEndpoints", owner=None)) == []


@pytest.mark.parametrize("hook", [o.webhook(), converting_crd()], ids=["admission", "conversion"])
@pytest.mark.parametrize(
    ("backend", "dead"),
    [
        ([], True),
        ([HOOK], True),
        ([HOOK, endpoints(ready=False)], True),
        ([HOOK, endpoint_slice(ready=False), endpoint_slice("other")], True),
        ([HOOK, endpoints()], False),
        ([HOOK, endpoint_slice()], False),
        ([with_spec(HOOK, type="ExternalName")], False),
        ([o.service("hook", created=JUST_NOW), endpoints(ready=False)], False),
    ],
)
def test_a_webhook_is_dead_without_its_service_or_its_endpoints(hook, backend, dead):
    assert verdicts(hook, backend) == [("webhook-dead", "reported")] * dead


def test_a_crd_with_one_version_or_not_from_olm_is_left_alone():
    assert findings(converting_crd(versions=["v1"])) == []
    assert findings(converting_crd(labels=None)) == []


@pytest.mark.parametrize("hook", [o.webhook(), converting_crd("alpha-service")], ids=["admission", "conversion"])
def test_an_operator_whose_webhook_is_dead_is_not_healthy(hook):
    assert states(o.ground(), running(), hook) == {"alpha": ("stuck", "webhook-dead")}


@pytest.mark.parametrize(("since", "state"), [(JUST_NOW, ("progressing",)), (o.OLD, ("stuck", "webhook-dead"))])
def test_a_webhook_is_not_dead_while_its_pod_restarts(since, state):
    name = "alpha-service"
    hook = [converting_crd(name), with_spec(o.service(name), selector={"app": "alpha"}), endpoints(name, ready=False)]
    assert states(o.ground(), running()[:-1], workload(ready=0, since=since), hook) == {"alpha": state}


@pytest.mark.parametrize(
    ("answer", "changed", "dead"),
    [
        ("conversion webhook for example.test/v1, Kind=Thing failed: 404", o.OLD, True),
        ("conversion webhook for example.test/v1, Kind=Thing failed: 404", JUST_NOW, False),
        ("may not list things", o.OLD, False),
        ("", o.OLD, False),
    ],
    ids=["fails", "in an upgrade", "no right", "works"],
)
def test_behind_a_ready_service_a_list_of_the_kind_decides(answer, changed, dead):
    snapshot = Snapshot.from_objects([converting_crd(), HOOK, endpoints(), o.csv(changed=changed)], now=o.NOW)
    snapshot.live, snapshot._other_objects = True, None
    [crd], settings = snapshot.list(CRD), SimpleNamespace(scope=Scope(), min_age=timedelta(minutes=5))
    try:
        fault = examine_conversion(crd, snapshot, settings)
    except NotLoaded as lack:
        snapshot.give_up(lack.args[0], answer) if answer else snapshot.learn(lack.args[0], [])
        fault = examine_conversion(crd, snapshot, settings)
    assert bool(fault) == dead
