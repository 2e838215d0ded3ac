"""Whether a file whose path says nothing may hold objects that a check reads."""

import re

from repair.model.views import WHOLE_VIEWS
from repair.saved import encoding
from repair.saved.coverage import ALL
from repair.saved.files import File
from repair.saved.layout import Place
from repair.saved.limits import MIB

_DATA_SUFFIXES = (".yaml", ".yml", ".json")
_SIGNS_OF_OBJECTS = re.compile(
    r"""^[ \t]*+(- )?apiVersion:|^(- )?(kind|items):|"(apiVersion|kind|items)\\?" *+:""", re.MULTILINE
)
_KIND = re.compile(r"""\bkind["']?: *+["']?(\w+)""")
_NAMESPACE = re.compile(r"""\bnamespace["']?: *+["']?([-a-z0-9]+)""")
_ITEMS = re.compile(r"""^items:|"items" *+:""", re.MULTILINE)
_UNOPENED_ARCHIVES = (
    *(".7z", ".rar", ".zst", ".lzma", ".lz", ".lz4", ".br", ".z"),
    *(".zip", ".tar", ".tgz", ".txz", ".tbz2", ".gz", ".xz", ".bz2"),
)
#: As kubectl prints them. A log quotes them in other ways.
_OLMS_OBJECTS = re.compile(r"""\n *+(?:- )?"?apiVersion"?: "?(?:operators\.coreos\.com|olm\.operatorframework\.io)/""")
_UID = re.compile(r'\n *+"?uid"?: ')
_LARGEST_SEARCHED = 32 * MIB


def is_promising(file: File, head: bytes) -> bool:
    text, is_data = encoding.decode(head), file.path.endswith(_DATA_SUFFIXES)
    if encoding.is_binary(text):
        return False
    return (is_data and (file.size < MIB or text.startswith("\0"))) or bool(_SIGNS_OF_OBJECTS.search(text))


def is_worth_a_search(file: File, head: bytes) -> bool:
    """The objects may come late, as in the record of a terminal session."""
    return len(head) < file.size <= _LARGEST_SEARCHED and not encoding.is_binary(encoding.decode(head))


def has_olms_objects(data: bytes) -> bool:
    """From a cluster, and not as an example in a runbook."""
    text = encoding.decode(data)
    return bool(_OLMS_OBJECTS.search(text) and _UID.search(text))


def is_named_as_an_archive(file: File) -> bool:
    return file.path.lower().endswith(_UNOPENED_ARCHIVES)


def lost_with(file: File, data: bytes | None) -> list[Place]:
    """What a broken file may have held. None of `data` means that it could not even be read."""
    text = encoding.decode(data or b"")
    names = set(_KIND.findall(text))
    # A list of mixed kinds may have had any kind in the part that is missing.
    may_be_mixed = "List" in names or (_ITEMS.search(text) and not any(name.endswith("List") for name in names))
    is_object = "apiVersion" in text and (may_be_mixed or (not names and file.path.endswith(_DATA_SUFFIXES)))
    names = {name.removesuffix("List") for name in names}
    kinds = [kind for kind in WHOLE_VIEWS if kind.name in names]
    if not kinds and (data is None or is_object or text.startswith("\0")):
        kinds = list(WHOLE_VIEWS)
    namespaces = set(_NAMESPACE.findall(text)) or {ALL}
    return [Place(kind, each) for kind in kinds for each in (namespaces if kind.namespaced else ("",))]
