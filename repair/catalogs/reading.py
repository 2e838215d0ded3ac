"""Reads a file-based catalog one document at a time, and keeps only its graph."""

import io
import json
import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from repair import decoding
from repair.bad_input import BadInput, blaming, standard_input
from repair.catalogs.graph import SCHEMAS, Catalog, check
from repair.jsonstream import JsonStream, broken
from repair.model.fields import Fields
from repair.saved.limits import MIB

#: A bundle with all its manifests is one document.
DOCUMENT_SIZE = 64 * MIB

_CHUNK = MIB // 4
#: What comes before this is a prompt, a comment or a warning of opm's.
_START = re.compile(
    r"""(?P<json>\A\s*+(?=\{|\[\s*+\{)|^(?=\{))|^(?=---|["']?(?:schema|name|package|defaultChannel|description|icon"""
    r"""|image|entries|properties|relatedImages)["']?:)""",
    re.MULTILINE,
)
_NEXT_YAML = re.compile(r"\n(?=---\s)")
_END = "\n--- "
#: Manifests, descriptions and icons as opm prints them, which are nine tenths of a catalog.
_BULK = re.compile(
    r"\n( *+)- type: olm\.(?:csv\.metadata|bundle\.object)\n\1  value:(?:\n\1   .*+|\n(?=\n))++(?=\n\1- |\n[a-z])"
    r"|\n(?:relatedImages|icon):(?:\n[- ] .*+)++(?=\n[a-z])"
)
_NO_CATALOG = "it is no file-based catalog, such as `opm render IMAGE` prints"


def read_catalog(source: str) -> Catalog:
    """`source` is a file, a folder or `-`. Raises `BadInput`, so that a bad file never reads as a package that went."""
    catalog = Catalog()
    with blaming("standard input" if source == "-" else source):
        if source != "-":
            # A shell leaves the `~` in `--catalog my-mirror=~/render.json` as it is.
            _read_path(Path(os.path.expanduser(source)), catalog, [])  # noqa: PTH111
        else:
            _read_stream(standard_input(), catalog)
        for package in catalog.packages.values():
            check(package)
        if not catalog.packages:
            raise BadInput(f"it holds no package, so {_NO_CATALOG}")
    return catalog


def _read_path(path: Path, catalog: Catalog, ignored: list[tuple[Path, GitIgnoreSpec]]) -> None:
    """As opm does, it reads every file of a folder but those that an `.indexignore` lists. Hidden ones are left too."""
    if not path.is_dir():
        with blaming(str(path)), path.open("rb") as stream:
            _read_stream(stream, catalog)
        return
    if (listing := path / ".indexignore").is_file():
        ignored = [(path, GitIgnoreSpec.from_lines(listing.read_text("utf-8-sig", "replace").splitlines())), *ignored]
    for each in sorted(path.iterdir()):
        answers = (spec.check_file(each.relative_to(folder)).include for folder, spec in ignored)
        is_ignored = not each.is_dir() and next((answer for answer in answers if answer is not None), False)
        if not (is_ignored or each.name.startswith(".")):
            _read_path(each, catalog, ignored)


def _read_stream(stream: Any, catalog: Catalog) -> None:
    for document in _Text(stream).documents():
        schema = Fields(document).text("schema") if isinstance(document, dict) else ""
        if schema in SCHEMAS:
            catalog.add(Fields(document))
        # opm prints the schema last, so YAML that is cut off lacks it, or has only its first letters.
        elif any(each.startswith(schema) for each in SCHEMAS):
            raise BadInput(f"a document has no schema: it is cut off, or {_NO_CATALOG}")


class _Text:
    """One file, in any Unicode encoding."""

    def __init__(self, stream: Any) -> None:
        self._text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")
        #: The lines that have been read, and the characters and commas since the last whole document.
        self._lines = self._size = self._commas = 0

    def documents(self) -> Iterator[Any]:
        chunks = self._chunks()
        head = next(chunks, "")
        if not (start := _START.search(head)):
            raise BadInput(_NO_CATALOG if head.strip() else "it is empty")
        read = self._yaml if start["json"] is None else self._json
        for document in read(chain([head[start.end() :]], chunks)):
            self._size = self._commas = 0
            yield document

    def _chunks(self) -> Iterator[str]:
        """They grow with the document, which is parsed again after each."""
        while chunk := self._text.read(max(_CHUNK, self._size)):
            self._lines += chunk.count("\n")
            self._size += len(chunk)
            self._commas += chunk.count(",")
            # Each output that is appended can bring its own byte order mark.
            yield chunk.replace("\ufeff", "")
            if self._size > DOCUMENT_SIZE or self._commas > decoding.VALUES:
                limits = f"{DOCUMENT_SIZE // MIB} MiB or {decoding.VALUES:,} values"
                raise BadInput(f"a document is broken, or has more than {limits}, which is the limit")

    def _json(self, chunks: Iterator[str]) -> Iterator[Any]:
        try:
            yield from JsonStream(chunks).values()
        except json.JSONDecodeError as error:
            raise broken(error, self._lines - error.doc.count("\n")) from None

    def _yaml(self, chunks: Iterator[str]) -> Iterator[Any]:
        rest = ""
        for chunk in chain(chunks, [_END]):
            pieces = _NEXT_YAML.split(rest + chunk)
            for index, piece in enumerate(pieces[:-1]):
                try:
                    yield from (each for each in decoding.documents(piece, unwanted=_BULK) if each is not None)
                except BadInput as bad:
                    first = self._lines - "\n".join(pieces[index:]).removesuffix(_END).count("\n")
                    cause = f"{bad.cause}; is it cut off?" if chunk == _END else bad.cause
                    raise BadInput(cause, first + (bad.line or 1)) from None
            rest = pieces[-1]
