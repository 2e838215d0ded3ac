"""Fills a snapshot from saved files."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import count
from typing import Self

from repair.model.report import Error
from repair.model.resource import Kind, Resource
from repair.model.snapshot import Query, Snapshot
from repair.model.times import stamp
from repair.model.words import some
from repair.saved import files, layout, limits, parsing, triage
from repair.saved.document import Document
from repair.saved.files import File
from repair.saved.later import Entry, Later, is_settled
from repair.saved.layout import MustGather
from repair.saved.limits import MIB, BadInput, OverLimit, Tally
from repair.saved.store import Store

#: An archive inside another is held in memory up to this size, since going back in a compressed tar is slow.
_SMALL_ARCHIVE = 32 * MIB
_NO_KIND = "it is JSON with no kind, and its path does not give one"


class SavedFiles:
    def __init__(
        self,
        sources: Sequence[str],
        now: datetime | None,
        progress: Callable[[str], None],
        always_read: Collection[Kind],
    ) -> None:
        """In a large tree, the files of other kinds than `always_read` are parsed when a check asks."""
        self.snapshot = Snapshot(now or datetime.now(UTC))
        self.errors: list[Error] = []
        self._sources = sources
        self._now = now
        self._progress = progress
        self._stack = ExitStack()
        self._store = Store(self.snapshot)
        self._later = Later(always_read)
        self._order = count()
        self._without_kind: list[str] = []

    def __enter__(self) -> Self:
        with self._stack:
            for source in dict.fromkeys(self._sources):
                with _within_memory("stdin" if source == "-" else source):
                    self._survey(source)
            if not (self._store.count or self._without_kind):
                raise BadInput("it holds no Kubernetes object, only an empty list", file=self._sources[0])
            if self._without_kind:
                self.snapshot.warnings.add(f"{some(sorted(self._without_kind), 1)}: passed over, since {_NO_KIND}")
            self._store.drop_manifests()
            latest = self._store.latest
            self.snapshot.now = self._now or latest or self.snapshot.now
            if latest and self.snapshot.now < latest:
                self.snapshot.warnings.add(f"--now is earlier than {stamp(latest)}, the newest time in the files")
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def _survey(self, source: str) -> None:
        before, errors = (self._store.count, len(self._without_kind)), len(self.errors)
        named = self._walk(files.files(source, self._stack), source, Tally(source), 0)
        if not named and before == (self._store.count, len(self._without_kind)):
            if len(self.errors) > errors:
                raise BadInput(f"no file in it can be read; the first: {self.errors[errors].message}", file=source)
            raise BadInput("it holds no Kubernetes object", file=source)

    def _walk(self, tree: Iterable[File], source: str, tally: Tally, depth: int) -> bool:
        """True if it is no tree, but a single file that the user named."""
        must_gather = MustGather()
        for file in tree:
            tally.add(file.size)
            self._progress(f"Reading {source}: {tally.files} files, {tally.size // MIB} MiB")
            if not file.path:
                self._read_named(Entry(next(self._order), file, layout.named(os.path.realpath(source))))
                return True
            must_gather.see(file.path)
            entry = Entry(next(self._order), file, layout.hint(file.path))
            if file.is_link:
                must_gather.lose(file.path)
                self._pass_over_link(entry)
            elif entry.hint.kind:
                self._survey_placed(entry)
            elif entry.hint.resource:
                self._later.add_others(entry, [entry.hint.resource])
            elif not entry.hint.passed_over:
                self._survey_unplaced(entry, source, tally, depth)
        self._store.coverage.has_all_of_olm |= must_gather.found
        return False

    def _pass_over_link(self, entry: Entry) -> None:
        cause = "it is a link that is not followed; save the files themselves"
        if entry.hint.kind:
            with self._guarded(entry):
                raise BadInput(cause)
        elif not entry.hint.passed_over:
            self._warn(entry.file, f"was passed over: {cause}")

    def _read_named(self, entry: Entry) -> None:
        file = entry.file
        data = file.read(lambda head: not triage.is_binary(head))
        if data is None:
            cause = "it is binary and holds no Kubernetes object, or is not a zip, tar, gzip, bzip2 or xz"
            raise BadInput(cause, file=file.name)
        try:
            text = parsing.whole_text(data)
            del data
            if not self._parse(text, entry):
                raise BadInput(parsing.why_empty(text))
        except BadInput as bad:
            raise bad.within(file.name) from None

    def _survey_placed(self, entry: Entry) -> None:
        hint, place = entry.hint, entry.hint.place
        assert place
        with self._guarded(entry):
            # A file of Secrets is not even opened unless a check asks.
            data = None if hint.resource == "secrets" else entry.file.read() or b""
            if data is None or self._later.can_wait(hint, data):
                latest = self._later.add(entry, place, data)
                self._store.add_unparsed(place, hint, latest, is_settled(hint, data))
            else:
                self._read_in_tree(entry, data)

    def _survey_unplaced(self, entry: Entry, source: str, tally: Tally, depth: int) -> None:
        file, packed = entry.file, False

        def wanted(head: bytes) -> bool:
            nonlocal packed
            packed = files.is_packed(head)
            return 0 < file.size <= _SMALL_ARCHIVE if packed else triage.is_worth_reading(file, head)

        with self._guarded(entry) as seen:
            data = file.read(wanted)
            if packed and depth >= limits.ARCHIVES_IN_ARCHIVES:
                raise BadInput(f"it is inside {depth} archives, which is the limit; name it with --from")
            if packed:
                self._walk(files.files_inside(file, data, self._stack), source, tally, depth + 1)
            elif data is not None and triage.is_promising(file, data):
                tally.add(0 if file.size else len(data), files=0)
                seen.append(data)
                self._read_in_tree(entry, data)
            elif triage.is_named_as_an_archive(file):
                self._warn(file, "was passed over: it is not a zip, tar, gzip, bzip2 or xz")

    @contextmanager
    def _guarded(self, entry: Entry) -> Iterator[list[bytes]]:
        """One broken file in a tree is reported, and the rest is read. What was read of it goes into the list."""
        seen: list[bytes] = []
        try:
            with _within_memory(entry.file.name):
                yield seen
        except OverLimit:
            raise
        except BadInput as bad:
            place, message = entry.hint.place, str(bad.within(entry.file.name))
            lost = [place] if place else triage.lost_with(entry.file, seen[0] if seen else None)
            self._store.coverage.spoil(lost)
            if lost:
                resource, namespace = (place.kind.plural, place.namespace) if place else ("file", "")
                self.errors.append(Error("read", resource, namespace or None, None, message))
            else:
                self.snapshot.warnings.add(f"{message}. It has no kind that a check reads, and was passed over")

    def _read_in_tree(self, entry: Entry, data: bytes, only: type[Resource] | None = None) -> None:
        text = parsing.whole_text(data)
        if not self._parse(text, entry, only):
            if entry.hint.place:
                raise BadInput(parsing.why_empty(text))
            if entry.file.path.endswith((".yaml", ".yml")) or (entry.file.path.endswith(".json") and not text):
                self._warn(entry.file, f"was passed over: {parsing.why_empty(text)}")

    def _parse(self, text: str, entry: Entry, only: type[Resource] | None = None) -> bool:
        """False if it holds no object and no list. Nothing is kept of a text that turns out to be broken."""
        documents = list(parsing.read(text, partial(Document, entry.hint, only)))
        if any(each.lacks_kind for each in documents):
            if not entry.file.path:
                raise BadInput(_NO_KIND)
            self._without_kind.append(entry.file.name)
        found = [each for each in documents if each.count or each.is_list]
        if not only:
            self._later.add_others(entry, {kind for each in found for kind in each.other_kinds})
        self._store.add(found, entry.hint)
        if found and not found[-1].is_list and not text.rstrip(" ").endswith(("\n", "}", "]", "$", "#", ">")):
            self._warn(entry.file, "ends in the middle of a line, and may be cut off")
        return bool(found)

    def _warn(self, file: File, flaw: str) -> None:
        self.snapshot.warnings.add(f"{file.name} {flaw}")

    def load(self, queries: Collection[Query]) -> None:
        due = self._later.due(queries)
        for done, each in enumerate(due, 1):
            self._progress(f"Reading what the checks ask for: {done} of {len(due)} files")
            entry, place = each.entry, each.entry.hint.place
            with self._guarded(entry):
                data = entry.file.read() or b""
                if each.is_wanted(data):
                    if place and not each.view:
                        self._later.remove(entry, place)
                        self._store.coverage.forget_unparsed(place, entry.hint)
                    self._read_in_tree(entry, data, each.view)
        if not self._now:
            self._store.believe_renewals()
        self._store.answer(queries)


@contextmanager
def _within_memory(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        # Its frames hold what filled the memory.
        error.__traceback__ = None
        raise limits.too_big_for_memory(name) from None
