"""Fills a snapshot from saved files."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import chain, count, islice

from repair.bad_input import BadInput, OverLimit, blaming
from repair.model.report import Error
from repair.model.resource import Kind
from repair.model.snapshot import Query, Snapshot
from repair.model.times import stamp
from repair.model.words import some
from repair.saved import archives, files, layout, limits, parsing, triage
from repair.saved.deferred import Deferred, Entry
from repair.saved.document import Document
from repair.saved.files import File
from repair.saved.limits import MIB, Tally
from repair.saved.store import Store

_YAML_SUFFIXES = (".yaml", ".yml")
_NO_KIND = "it is JSON with no kind, and its path does not give one"


class SavedFiles(ExitStack):
    """The files stay open until it is closed, since `load` may go back to them."""

    def __init__(self, now: datetime | None, progress: Callable[[str], None], always_read: Collection[Kind]) -> None:
        """In a large tree, the files of other kinds than `always_read` are parsed when a check asks."""
        super().__init__()
        self.snapshot = Snapshot(now or datetime.now(UTC))
        self.errors: list[Error] = []
        self._now, self._progress = now, progress
        self._store = Store(self.snapshot)
        self._deferred = Deferred(always_read)
        self._order = count()
        self._without_kind: list[str] = []

    def survey(self, sources: Sequence[str]) -> None:
        """Raises `BadInput` for a source that cannot be used."""
        names = {source: "stdin" if source == "-" else source for source in sources}
        for source, name in names.items():
            with blaming(name):
                self._read_source(source, name)
        if self._without_kind:
            self.snapshot.warnings.add(f"{some(sorted(self._without_kind), 1)}: skipped, since {_NO_KIND}")
        elif not self._store.count:
            raise BadInput("it holds no Kubernetes object, only an empty list", file=names[sources[0]])
        self._store.drop_manifests()
        latest = self._store.latest
        self.snapshot.now = self._now or latest or self.snapshot.now
        if latest and self.snapshot.now < latest:
            self.snapshot.warnings.add(f"--now is earlier than {stamp(latest)}, the newest time in the files")

    def load(self, queries: Collection[Query]) -> None:
        """Parses the files that were deferred and may answer these lookups, and answers them."""
        due = self._deferred.due(queries)
        for done, entry in enumerate(due, 1):
            self._progress(f"Reading what the checks ask for: {done} of {len(due)} files")
            with self._guarded(entry):
                data = entry.file.read()
                if entry.is_wanted(data):
                    if entry.hint.place and not entry.view:
                        self._deferred.remove(entry, entry.hint.place)
                        self._store.coverage.forget_unparsed(entry.hint.place, entry.hint)
                    if entry.hint.is_list or entry.view or not self._store.has_already(data):
                        self._parse(entry, parsing.whole_text(data))
        if not self._now:
            self._store.cap_renewal_times()
        self._store.answer(queries)

    def _read_source(self, source: str, name: str) -> None:
        before, errors = (self._store.count, len(self._without_kind)), len(self.errors)
        tree = files.of_source(source, name, self)
        first = list(islice(tree, 1))
        if first and not first[0].path:
            self._read_named(Entry(next(self._order), first[0], layout.named(os.path.realpath(source))))
            return
        self._walk(chain(first, tree), Tally(name), 0)
        if before == (self._store.count, len(self._without_kind)):
            broken = (f"no file in it can be read; the first: {each.message}" for each in self.errors[errors:])
            raise BadInput(next(broken, "it holds no Kubernetes object"))

    def _read_named(self, entry: Entry) -> None:
        data = entry.file.read(triage.is_text)
        if not triage.is_text(data):
            raise BadInput("it is binary and holds no Kubernetes object, or is not a zip, tar, gzip, bzip2 or xz")
        # A large file is in memory only once while it is parsed.
        text, data = parsing.whole_text(data), b""
        self._parse(entry, text)

    def _walk(self, tree: Iterable[File], tally: Tally, depth: int) -> None:
        must_gather = layout.MustGather()
        for file in tree:
            tally.add(file.size)
            self._progress(f"Reading {tally.source}: {tally.files} files, {tally.size // MIB} MiB")
            must_gather.see(file.path, is_link=not file.opener)
            hint = layout.hint(file.path)
            if hint.is_skipped:
                continue
            entry = Entry(next(self._order), file, hint)
            with self._guarded(entry):
                if hint.place:
                    self._read_by_path(entry, hint.place)
                elif not file.opener:
                    self._warn(file, f"was skipped: {files.A_LINK}")
                elif hint.resource and not triage.has_a_known_kind(file.read()):
                    self._deferred.add_others(entry, [hint.resource])
                else:
                    self._read_by_content(entry, tally, depth)
        self._store.coverage.has_all_of_olm |= must_gather.found

    def _read_by_path(self, entry: Entry, place: layout.Place) -> None:
        """Its path says what it holds."""
        # A file of Secrets is not even opened unless a check asks.
        is_secret = entry.hint.resource == "secrets" and entry.file.opener
        data = b"" if is_secret else entry.file.read()
        if is_secret or self._deferred.can_wait(entry.hint, data):
            self._deferred.add(entry, place, data)
            self._store.add_unparsed(place, entry.hint, data)
        else:
            self._parse(entry, parsing.whole_text(data))

    def _read_by_content(self, entry: Entry, tally: Tally, depth: int) -> None:
        """Only its content can say what it holds."""
        file = entry.file
        data = file.read(partial(triage.is_worth_reading, file))
        if archives.is_packed(data):
            if depth >= limits.ARCHIVES_IN_ARCHIVES:
                raise BadInput(f"it is inside {depth} archives, which is the limit; name it with --from")
            self._walk(files.inside(file, data, self), tally, depth + 1)
        elif triage.is_text(data) and triage.may_hold_objects(file, data):
            tally.add(0 if file.size else len(data), files=0)
            with self._guarded(entry, data):
                self._parse(entry, parsing.whole_text(data))
        elif triage.ARCHIVE_SUFFIX.search(file.path):
            self._warn(file, "was skipped: it is not a zip, tar, gzip, bzip2 or xz")

    @contextmanager
    def _guarded(self, entry: Entry, data: bytes | None = None) -> Iterator[None]:
        """One broken file in a tree is reported, and the rest is read. `data` is its content, if that could be read."""
        try:
            with blaming(entry.file.name):
                yield
        except OverLimit:
            raise
        except BadInput as bad:
            place = entry.hint.place
            lost = [place] if place else triage.places_affected(entry.file, data)
            self._store.coverage.add_broken(lost)
            if lost:
                resource, namespace = (place.kind.plural, place.namespace) if place else ("file", "")
                self.errors.append(Error("read", resource, namespace or None, None, str(bad)))
            else:
                self.snapshot.warnings.add(f"{bad}. It has no kind that a check reads, and was skipped")

    def _parse(self, entry: Entry, text: str) -> None:
        """Nothing is kept of a text that turns out to be broken."""
        file, is_named = entry.file, not entry.file.path
        documents = list(parsing.read(text, partial(Document, entry.hint, entry.view)))
        if any(each.lacks_kind for each in documents):
            if is_named:
                raise BadInput(_NO_KIND)
            self._without_kind.append(file.name)
        if found := [each for each in documents if each.count or each.is_list]:
            if not entry.view:
                self._deferred.add_others(entry, {kind for each in found for kind in each.other_kinds})
            self._store.add(found, entry.hint)
            if not (found[-1].is_list or text.rstrip(" ").endswith(("\n", "}", "]", "$", "#", ">"))):
                self._warn(file, "ends in the middle of a line, and may be cut off")
        elif is_named or entry.hint.place:
            raise BadInput(parsing.why_empty(text))
        elif not documents and file.path.endswith(_YAML_SUFFIXES if text else (*_YAML_SUFFIXES, ".json")):
            self._warn(file, f"was skipped: {parsing.why_empty(text)}")

    def _warn(self, file: File, flaw: str) -> None:
        self.snapshot.warnings.add(f"{file.name} {flaw}")
