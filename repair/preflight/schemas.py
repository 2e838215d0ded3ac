"""Whether an object fits a CRD's schema, as OLM judges it: without the CEL rules."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from repair.model.fields import Json
from repair.model.packed import Packed
from repair.model.snapshot import Unknown
from repair.model.words import shortened
from repair.preflight.formats import FORMATS, has_format, matches

_KEYWORDS = frozenset(
    ("type", "enum", "required", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern")
) | {"format", *(f"{bound}{what}" for bound in ("min", "max") for what in ("Length", "Items", "Properties"))}
_SUBSCHEMAS = ("items", "additionalProperties", "allOf", "anyOf", "oneOf", "not")
_LONGEST_REASON, _MOST_ERRORS = 200, 100


def first_flaw(content: Json, schema: Packed) -> tuple[str, bool]:
    """With its field, or empty if the object fits. And whether `format: int32` is all that it breaks.

    Raises `Unknown`.
    """
    try:
        errors = islice(_validator(schema).iter_errors(content), _MOST_ERRORS)
        error = min(errors, key=_is_overflow, default=None)
    except Unknown:
        raise
    except Exception:
        # Nobody has checked the schema yet, so any keyword can hold anything.
        raise Unknown("the new schema cannot be read") from None
    if error is None:
        return "", False
    # Objects hold passwords too, and a report is read by more people than they are.
    is_harmless = isinstance(error.instance, int | float) or (error.validator, type(error.instance)) == ("enum", str)
    reason = error.message if is_harmless else error.message.replace(repr(error.instance), "its value", 1)
    field = ".".join(map(str, error.absolute_path)) or "at the top"
    return f"{field}: {shortened(reason, _LONGEST_REASON)}", _is_overflow(error)


def _is_overflow(error: Any) -> bool:
    return (error.validator, error.validator_value) == ("format", "int32")


@lru_cache(maxsize=8)
def _validator(schema: Packed) -> Any:
    return _dialect()(_as_json_schema(schema.open().raw))


@cache
def _dialect() -> Any:
    # The import takes longer than most scans do.
    import jsonschema

    def keyword(holds: Callable[[str, Any], bool], words: str) -> Callable[..., Iterator[Exception]]:
        def check(validator: object, wanted: str, value: object, _: object) -> Iterator[Exception]:
            if not holds(wanted, value):
                yield jsonschema.ValidationError(f"{value!r} {words} {wanted!r}")

        return check

    keywords = {
        "pattern": keyword(matches, "does not match"),
        "format": keyword(has_format, "does not have the format"),
        "unlessNull": lambda validator, schema, value, _: () if value is None else validator.descend(value, schema),
    }
    # The later drafts count 1.0 as an integer, as Kubernetes does.
    types = jsonschema.Draft6Validator.TYPE_CHECKER
    return jsonschema.validators.extend(jsonschema.Draft4Validator, keywords, type_checker=types)  # type: ignore[no-untyped-call]


def _as_json_schema(schema: Any) -> Any:
    """Only known keywords pass, so that no `$ref` is ever followed."""
    if isinstance(schema, list):
        return [_as_json_schema(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key in _KEYWORDS and value not in ([], "", None)}
    kept |= {key: _as_json_schema(schema[key]) for key in _SUBSCHEMAS if schema.get(key) not in ([], None)}
    if isinstance(properties := schema.get("properties"), dict):
        kept["properties"] = {name: _as_json_schema(each) for name, each in properties.items()}
    # Kubernetes lets a list pass for a string whose format it knows.
    if kept.get("type") == "string" and str(kept.get("format")).replace("-", "") in FORMATS:
        kept["type"] = ["string", "array"]
    if schema.get("x-kubernetes-int-or-string"):
        kept["type"] = ["integer", "string"]
        kept.pop("format", None)
    # Kubernetes asks of a null only that it is not held to an enum.
    return {"unlessNull": kept} if schema.get("nullable") and "enum" not in kept else kept
