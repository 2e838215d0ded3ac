"""How a run talks to whoever started it."""

from repair.model.report import Report


class Observer:
    """Says nothing and agrees to everything, as the library does. The command overrides it."""

    #: Whether `confirm` asks a person.
    asks = False

    def info(self, message: str, **fields: object) -> None:
        """The fields are for a log that programs read."""

    def warn(self, message: str) -> None:
        """For what is odd, and does not stop the run."""

    def progress(self, message: str) -> None:
        """Each takes the place of the last, so it may come very often."""

    def confirm(self, plan: Report) -> bool:
        return True
