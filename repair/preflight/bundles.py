"""The objects that a plan is to install, out of the plan or the ConfigMaps that hold its bundles."""

import json
from base64 import b64decode
from collections.abc import Iterator

from repair import decoding
from repair.model.fields import Fields
from repair.model.locks import ConfigMap
from repair.model.olm.installplan import Step
from repair.model.packed import Packed
from repair.model.snapshot import Snapshot, Unknown

#: A megabyte of gzip can hold a gigabyte, and each of a thousand files can have its own aliases.
_LARGEST_BUNDLE = 32 * decoding.MIB

Manifests = dict[tuple[str, str], Packed]


def manifest_of(step: Step, snapshot: Snapshot) -> Fields:
    """Raises `Unknown` if it is gone or cannot be read."""
    where = step.config_map
    if where is None:
        if manifest := step.manifest:
            return manifest
        raise Unknown(f"the plan has no manifest for {step}")
    bundle = snapshot.get(ConfigMap, *where)
    if bundle is None or not bundle.has_content:
        raise Unknown(f"ConfigMap {'/'.join(where)}, which held the bundle, is gone or empty")
    manifests, flaw = snapshot.derived(lambda: _unpack(bundle), where)
    if packed := manifests.get((step.kind.removeprefix("Bundle"), step.name)):
        return packed.open()
    raise Unknown(f"the bundle in {bundle} cannot be read: {flaw}" if flaw else f"{bundle} does not hold {step}")


def _unpack(bundle: ConfigMap) -> tuple[Manifests, str]:
    """With the reason why a file was passed over, if one was. OLM reads the first document of each."""
    found: Manifests = {}
    room, flaw = _LARGEST_BUNDLE, ""
    for name, content, is_packed in _files(bundle):
        try:
            # The API's own base64, around OLM's base64 of gzip.
            data = decoding.gunzip(b64decode(b64decode(content))) if is_packed else content.encode()
            document = decoding.first_document(data)
            room -= max(len(data), len(json.dumps(document)))
        except ValueError as error:
            room, flaw = room - decoding.ALIAS_EXPANSION, f"{name}: {error}"
        else:
            top = Fields(document if isinstance(document, dict) else {})
            found.setdefault((top.text("kind"), top.child("metadata").text("name")), Packed.of(top.raw))
        if room < 0:
            return {}, flaw or f"it holds more than {_LARGEST_BUNDLE // decoding.MIB} MiB, which is the limit"
    return found, flaw


def _files(bundle: ConfigMap) -> Iterator[tuple[str, str, bool]]:
    for files, is_packed in zip(bundle.bundle_files, (False, True), strict=True):
        yield from ((name, content, is_packed) for name, content in files.items())
