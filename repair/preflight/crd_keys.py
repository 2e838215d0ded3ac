"""OLM reads a CRD's keys without regard to case, and the API server does not. So `JSONPath` works in a bundle."""

from typing import Any

_KEYS = """
    spec group scope names plural singular shortNames kind listKind categories versions name served storage deprecated
    deprecationWarning schema openAPIV3Schema subresources status scale specReplicasPath statusReplicasPath
    labelSelectorPath additionalPrinterColumns selectableFields jsonPath priority conversion strategy webhook
    clientConfig url service namespace path port caBundle conversionReviewVersions preserveUnknownFields
    type format description title default example enum required nullable pattern properties additionalProperties items
    allOf anyOf oneOf not minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems
    maxItems uniqueItems minProperties maxProperties
"""
_SPELLING = {each.lower(): each for each in _KEYS.split()}
#: These hold the operator's own data.
_VERBATIM = ("metadata", "default", "example", "enum")


def as_olm_reads(value: Any, key: str = "") -> Any:
    """A CRD, or the part of it that is under this key."""
    if key in _VERBATIM or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [as_olm_reads(each) for each in value]
    if key == "properties":
        return {name: as_olm_reads(each) for name, each in value.items()}
    spelt = {_SPELLING.get(str(name).lower(), str(name)): each for name, each in value.items()}
    return {name: as_olm_reads(each, name) for name, each in spelt.items()}
