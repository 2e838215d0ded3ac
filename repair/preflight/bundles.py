"""The objects that a plan is to install, out of the plan or the ConfigMaps that hold its bundles."""

import json
from base64 import b64decode

from repair import decoding
from repair.model.fields import Fields
from repair.model.locks import ConfigMap
from repair.model.olm import OWNER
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
    manifests, flaw = _unpacked(where, snapshot)
    if packed := manifests.get((step.kind.removeprefix("Bundle"), step.name)):
        return packed.open()
    problem = f"cannot be read: {flaw}" if flaw else f"does not hold {step}"
    raise Unknown(f"the bundle in ConfigMap {'/'.join(where)} {problem}")


def is_made_by_olm(step: Step, snapshot: Snapshot) -> bool:
    """OLM makes accounts, roles and bindings out of the CSV's permissions. The bundle has no file for them."""
    if not step.kind.endswith(("ServiceAccount", "Role", "RoleBinding")):
        return False
    if where := step.config_map:
        return (step.kind, step.name) not in _unpacked(where, snapshot)[0]
    meta = step.manifest.child("metadata")
    return OWNER in meta.mapping("labels") or bool(meta.children("ownerReferences"))


def _unpacked(where: tuple[str, str], snapshot: Snapshot) -> tuple[Manifests, str]:
    bundle = snapshot.get(ConfigMap, *where)
    if bundle is None or not bundle.has_content:
        raise Unknown(f"ConfigMap {'/'.join(where)}, which held the bundle, is gone or empty")
    return snapshot.derived(lambda: _unpack(bundle), where)


def _unpack(bundle: ConfigMap) -> tuple[Manifests, str]:
    """With the reason why a file was passed over, if one was. OLM reads the first document of each."""
    found: Manifests = {}
    room, flaw = _LARGEST_BUNDLE, ""
    plain, packed = bundle.bundle_files
    for name, content in (plain | packed).items():
        try:
            # The API's own base64, around OLM's base64 of gzip.
            data = decoding.gunzip(b64decode(b64decode(content))) if name in packed else content.encode()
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
