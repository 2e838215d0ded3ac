"""Views of an Event."""

from repair.model.fields import Fields
from repair.model.resource import Kind, Resource
from repair.model.times import LONG_AGO


class Event(Resource):
    """It only ever adds to what objects show: Events expire, and the kubelet drops some when there are many."""

    KIND = Kind("Event", "v1", "events")
    OPTIONAL = True

    def _read(self, top: Fields, meta: Fields) -> None:
        about, series = top.child("involvedObject"), top.child("series")
        self.about_kind, self.about_name, self.about_uid = about.text("kind"), about.text("name"), about.text("uid")
        #: From a path such as `spec.containers{manager}`.
        self.container = about.text("fieldPath").partition("{")[2].removesuffix("}")
        self.warning = top.text("type") == "Warning"
        self.reason = top.text("reason")
        self.message = top.text("message").strip()
        self.count = series.number("count") or top.number("count") or 1
        self.first = top.time("firstTimestamp") or top.time("eventTime") or self.created or LONG_AGO
        self.last = series.time("lastObservedTime") or top.time("lastTimestamp") or self.first


class ProbeFailure(Event):
    WIDE = True
    FIELDS = "reason=Unhealthy"

    @classmethod
    def lists(cls, resource: Resource) -> bool:
        return isinstance(resource, Event) and resource.reason == "Unhealthy"
