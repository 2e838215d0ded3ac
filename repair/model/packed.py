"""JSON that is large and seldom needed."""

import json
import zlib
from functools import lru_cache
from typing import NamedTuple

from repair.model.fields import Fields, Json


class Packed(NamedTuple):
    """It takes a hundredth of the memory of its objects, and can be a key."""

    data: bytes

    @classmethod
    def of(cls, value: Json) -> "Packed":
        return cls(zlib.compress(json.dumps(value, default=str).encode(), 1))

    def open(self) -> Fields:
        """A new copy each time."""
        return Fields(json.loads(zlib.decompress(self.data)))

    @lru_cache(maxsize=8)  # noqa: B019
    def shared(self) -> Fields:
        """Faster if it is opened again and again. It must not be changed."""
        return self.open()
