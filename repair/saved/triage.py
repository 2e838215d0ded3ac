"""Whether a file whose path says nothing may hold objects that a check reads."""

import re

from repair.model.views import WHOLE_VIEWS
from repair.saved.archives import is_packed
from repair.saved.coverage import ALL
from repair.saved.files import BLOCK, File
from repair.saved.layout import Place
from repair.saved.limits import MIB
from repair.saved.parsing import as_text

_DATA_SUFFIXES = (".yaml", ".yml", ".json")
_SIGNS_OF_OBJECTS = re.compile(r"""\n *+(?:- )?apiVersion:|"(?:apiVersion|kind|items)\\?" *+:""")
#: A runbook or a log may quote a manifest, which has none of this.
_FROM_A_SERVER = re.compile(r"""creationTimestamp\\?"?: *+[\\"']*+[0-9]""")
_BINARY = re.compile(r"[\x01-\x06\x10-\x1a]")
_KIND = re.compile(r"""\bkind["']?: *+["']?(\w+)""")
_KNOWN_KINDS = "|".join(kind.name for kind in WHOLE_VIEWS)
#: It begins with a word, since that is searched for many times faster than a choice.
_KIND_OF_AN_OBJECT = re.compile(
    rf"""kind(?:(?:(?<=\nkind)|(?<=\n[ -] kind)): |": ?")(?:{_KNOWN_KINDS})(?:List)?\b""".encode()
)
_NAMESPACE = re.compile(r"""\bnamespace["']?: *+["']?([-a-z0-9]+)""")
_ITEMS = re.compile(r"""^items:|"items" *+:""", re.MULTILINE)
ARCHIVE_SUFFIX = re.compile(r"\.(7z|rar|zst|lz(ma|4)?|br|z|zip|tar|t?(gz|xz|bz2))$", re.IGNORECASE)
_SMALL_FILE = 32 * MIB
_ZEROS = bytes(16)


def is_text(data: bytes) -> bool:
    """Text with a stray control character or a block of zeros in it is damaged, and not binary."""
    return len(_BINARY.findall(as_text(data[:BLOCK]))) * 100 <= len(data[:BLOCK])


def is_worth_reading(file: File, head: bytes) -> bool:
    """The objects may come late, as in the record of a terminal session. A small archive is faster in memory."""
    is_small = 0 < file.size <= _SMALL_FILE
    return is_small if is_packed(head) else is_text(head) and (is_small or may_hold_objects(file, head))


def may_hold_objects(file: File, data: bytes) -> bool:
    text, is_data = f"\n{_ascii(data)}", file.path.endswith(_DATA_SUFFIXES)
    if is_data and (file.size < MIB or data.startswith(_ZEROS)):
        return True
    return bool(_SIGNS_OF_OBJECTS.search(text) and (is_data or "\napiVersion:" in text or _FROM_A_SERVER.search(text)))


def has_a_known_kind(data: bytes) -> bool:
    """A quick search, for the many files whose path names another kind."""
    return bool(_KIND_OF_AN_OBJECT.search(b"\n" + data))


def places_affected(file: File, data: bytes | None) -> list[Place]:
    """What a broken file may have held. None of `data` means that it could not even be read."""
    text = _ascii(data or b"")
    names = set(_KIND.findall(text))
    # A list of mixed kinds may have had any kind in the part that is missing.
    may_be_mixed = "List" in names or (_ITEMS.search(text) and not any(name.endswith("List") for name in names))
    is_object = "apiVersion" in text and (may_be_mixed or (not names and file.path.endswith(_DATA_SUFFIXES)))
    names = {name.removesuffix("List") for name in names}
    kinds = [kind for kind in WHOLE_VIEWS if kind.name in names]
    if not kinds and (data is None or is_object or data.startswith(_ZEROS)):
        kinds = list(WHOLE_VIEWS)
    namespaces = set(_NAMESPACE.findall(text)) or {ALL}
    return [Place(kind, each) for kind in kinds for each in (namespaces if kind.namespaced else ("",))]


def _ascii(data: bytes) -> str:
    """Enough to search in, whatever encodings it mixes."""
    return data.replace(b"\0", b"").decode("ascii", "ignore")
