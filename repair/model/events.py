"""Views of an Event."""

from repair.model.fields import Fields
from repair.model.resource import Kind, Resource
from repair.model.times import LONG_AGO
from repair.model.words import shortened

#: The limit of the newer Events API for a message. The older one has none, for any field.
_LONGEST_TEXT = 1024


def _short(fields: Fields, key: str) -> str:
    return shortened(fields.text(key).strip(), _LONGEST_TEXT)


class Event(Resource):
    """It only ever adds to what objects show: Events expire, and the kubelet drops some when there are many."""

    KIND = Kind("Event", "v1", "events")
    OPTIONAL = True

    def _read(self, top: Fields, meta: Fields) -> None:
        # A namespace's whole list is kept, and most of it is about other things.
        self.labels, self.annotations, self.owners, self.finalizers = {}, {}, (), ()
        about, series = top.child("involvedObject"), top.child("series")
        self.about_kind, self.about_name, self.about_uid = (_short(about, key) for key in ("kind", "name", "uid"))
        #: From a path such as `spec.containers{manager}`.
        self.container = _short(about, "fieldPath").partition("{")[2].removesuffix("}")
        self.warning = top.text("type") == "Warning"
        self.reason = _short(top, "reason")
        self.message = _short(top, "message")
        self.count = series.number("count") or top.number("count") or 1
        self.first = top.time("firstTimestamp") or top.time("eventTime") or self.created or LONG_AGO
        self.last = series.time("lastObservedTime") or top.time("lastTimestamp") or self.first


class ProbeFailure(Event):
    WIDE = True
    FIELDS = "reason=Unhealthy"

    @classmethod
    def lists(cls, resource: Resource) -> bool:
        return isinstance(resource, Event) and resource.reason == "Unhealthy"
