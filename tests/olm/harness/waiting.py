"""Waits on conditions. Each is a function whose answer counts as true or false."""

import time

#: Far more than any step takes, so that a loaded machine passes. Only a failing test waits this long.
PATIENCE = 90
INTERVAL = 0.25


def eventually(condition, what, seconds=PATIENCE, interval=INTERVAL):
    """Returns the condition's first true answer."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"after {seconds} s, still not true: {what}"
        time.sleep(interval)
    return answer


def consistently(condition, what, seconds=4):
    """For what must not happen. OLM reacts to a change within about two seconds."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert condition(), f"did not stay true: {what}"
        time.sleep(INTERVAL)


def steady(read, what, seconds=1):
    """Waits until `read` has given one true answer for longer than OLM pauses before it retries a conflict."""
    last, since = read(), time.monotonic()

    def unchanged():
        nonlocal last, since
        if (answer := read()) != last:
            last, since = answer, time.monotonic()
        return answer and time.monotonic() - since >= seconds

    eventually(unchanged, what)
