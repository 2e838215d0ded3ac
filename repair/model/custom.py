"""A view of objects whose kind is known only from a CRD."""

from functools import cache
from typing import Self

from repair.model.fields import Fields
from repair.model.resource import Kind, Resource


class CustomObject(Resource):
    def _read(self, top: Fields, meta: Fields) -> None:
        self.content = top.raw

    @classmethod
    @cache
    def of(cls, kind: Kind) -> type[Self]:
        """This view, for the objects of that kind."""
        return type(kind.name, (cls,), {"KIND": kind})
