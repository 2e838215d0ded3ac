"""What saved files may not exceed."""

from repair.bad_input import OverLimit

MIB, GIB = 1 << 20, 1 << 30
SAVE_AGAIN = "save the objects with `kubectl get -o yaml`"

FILE_SIZE = 2 * GIB
UNPACKED_SIZE = 128 * GIB
FILES = 5_000_000
ARCHIVES_IN_ARCHIVES = 4


class Tally:
    """What one source has unpacked to so far."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.files = self.size = 0

    def add(self, size: int, files: int = 1) -> None:
        self.files, self.size = self.files + files, self.size + size
        if self.size > UNPACKED_SIZE:
            raise OverLimit(f"it unpacks to more than {UNPACKED_SIZE // GIB} GiB, which is the limit", file=self.source)
        if self.files > FILES:
            raise OverLimit(f"it holds more than {FILES:,} files, which is the limit", file=self.source)
