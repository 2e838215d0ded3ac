import json

import pytest

from repair.model.events import Event
from repair.model.fields import Fields
from repair.model.masking import masked, masked_text
from repair.model.pods import Probe
from repair.olm.messages import quoted
from repair.output.metrics import label
from repair.preflight.trials import refused
from tests.support import objects as o

HIDDEN = {
    "proxy http://bob:hunter2@proxy:3128 refused": "proxy http://***@proxy:3128 refused",
    "redis://:hunter2@cache": "redis://***@cache",
    "https://me@corp.test:hun@ter/2@proxy/x": "https://***@proxy/x",
    "https://bob:1234@proxy": "https://***@proxy",
    "https://hunter2@git.test/repo": "https://***@git.test/repo",
    '{"a":"amqp://u:p@one","b":"amqp://u:p@two"}': '{"a":"amqp://***@one","b":"amqp://***@two"}',
    "it was cut: postgres://bob:hunt...": "it was cut: postgres://***...",
    "docker://bob:hunter2@quay.test/a@sha256:00": "docker://***@quay.test/a@sha256:00",
}
HARMLESS = [
    "docker://registry.test:5000/alpha@sha256:00",
    "docker://alpha:1.0a@sha256:00",
    "https://host:8443/path?mail=a@b.test",
    "https://[::1]:6443/a@b",
    "https://host:8443",
    "dial https://host:84...",
    "see https://host/a:b, or ask a@b.test",
]


@pytest.mark.parametrize(("text", "shown"), HIDDEN.items())
def test_the_credentials_of_a_url_are_masked(text, shown):
    assert masked_text(text) == masked_text(shown) == shown


@pytest.mark.parametrize("text", HARMLESS)
def test_any_other_url_stays(text):
    assert masked_text(text) == text


@pytest.mark.parametrize("user", ["", "AWS:"])
def test_a_token_of_kilobytes_is_masked_too(user):
    assert masked_text(f"https://{user}{'eyJ' * 1000}@registry.test/a") == "https://***@registry.test/a"


SHORTENERS = {
    "a quoted message": quoted,
    "an Event": lambda text: Event(o.make("v1", "Event", "one", o.NS, {"message": text})).message,
    "a refused dry run": lambda text: refused(Event.KIND, "one", text).evidence[0],
    "a metric's label": label,
}


@pytest.mark.parametrize("shorten", SHORTENERS.values(), ids=SHORTENERS)
def test_no_part_of_a_password_is_left_wherever_a_text_is_cut(shorten):
    for place in range(1100):
        text = f"{'x' * place} http://bob:ZZZZZZ@proxy {'x' * (1100 - place)}"
        assert "Z" not in masked_text(shorten(text))


def test_what_a_container_is_given_is_masked_at_any_depth_and_in_json_that_is_kept_as_text():
    reference = {"name": "B", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}

    def deployment(value):
        spec = {"containers": [{"env": [{"name": "A", "value": value}, reference], "args": [value], "name": "env"}]}
        return {"spec": spec, "annotations": {"last-applied": json.dumps({"spec": spec}, separators=(",", ":"))}}

    given = deployment("hunter2")
    assert masked(given) == masked(deployment("***")) == deployment("***")
    assert given == deployment("hunter2")


def test_a_probe_is_named_by_its_program_alone():
    probe = Probe("liveness", Fields({"exec": {"command": ["redis-cli", "-a", "hunter2", "ping"]}}))
    assert str(probe) == "liveness probe (exec redis-cli)"
