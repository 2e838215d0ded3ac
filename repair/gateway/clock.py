"""The API server's time, from its `Date` headers."""

import time
from collections import deque
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from statistics import median_low


class ServerClock:
    def __init__(self) -> None:
        #: How far the last few answers were ahead of the monotonic clock.
        self._offsets: deque[float] = deque(maxlen=7)

    def observe(self, date: str, received: float) -> None:
        """Raises `ValueError` if the header is not a date."""
        self._offsets.append(parsedate_to_datetime(date).replace(tzinfo=UTC).timestamp() - received)

    def now(self) -> datetime:
        """The median, so that one server or proxy with a wrong clock cannot make a live lease look old.

        Before the first answer nothing is judged, and the local clock will do.
        """
        offsets = list(self._offsets.copy())
        seconds = median_low(offsets) + time.monotonic() if offsets else time.time()
        return datetime.fromtimestamp(int(seconds), UTC)
