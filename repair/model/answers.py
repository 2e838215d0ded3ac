"""What only an API server can tell. A snapshot looks these up as it does objects."""

from typing import ClassVar

from repair.model.fields import Fields
from repair.model.packed import Packed
from repair.model.resource import Kind, Resource


class Answer(Resource):
    KIND = Kind("Answer", "", "answers of an API server", namespaced=False)

    def _read(self, top: Fields, meta: Fields) -> None:
        #: Why the request did not succeed, with its HTTP status if it has one.
        self.failure, self.status = top.text("failure"), top.number("status")


class ServerVersion(Answer):
    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        self.release = top.text("gitVersion")


class Discovery(Answer):
    """Its name is `version.group`, as that of an APIService."""

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        self.kinds = {
            each.text("kind"): Kind(
                each.text("kind"), top.text("groupVersion"), each.text("name"), each.flag("namespaced")
            )
            for each in top.children("resources")
            if "/" not in each.text("name")
        }


class DryRun(Answer):
    """Of creating an object. Each object has a subclass of its own."""

    TARGET: ClassVar[Kind]
    NAMESPACE: ClassVar[str]
    BODY: ClassVar[Packed]
    #: The method to try next if the object exists, if any.
    UPDATE: ClassVar[str]
