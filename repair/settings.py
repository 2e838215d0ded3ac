"""What a run checks and may do."""

import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from repair.bad_input import BadInput
from repair.checks.check import CheckSettings, Code
from repair.checks.versions.openshift import BLOCKED
from repair.model.olm_v1 import CONTROLLER_NAMESPACES
from repair.model.openshift import parse_release
from repair.model.scope import Scope
from repair.model.times import parse_duration
from repair.model.views import kind_called
from repair.registry import CODES, REPAIRS
from repair.repairs.accepting import checked_acceptance

#: What each value of --dry-run stands for.
DRY_RUN_WORDS = {
    **dict.fromkeys(("client", "true", "1", "yes", "on"), "client"),
    **dict.fromkeys(("none", "false", "0", "no", "off"), "none"),
    "server": "server",
}


def suggestion(word: str, choices: list[str], prefix: str = "") -> str:
    close = get_close_matches(word, choices, n=1)
    return f"; did you mean {prefix}{close[0]}?" if close else ""


def spelled(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def check_namespace(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise BadInput(f"{name!r} is not a namespace's name")
    return name


def _dry_run(value: Any) -> str:
    if isinstance(value, str | bool) and (mode := DRY_RUN_WORDS.get(str(value).lower())):
        return mode
    raise ValueError(f"{value!r} is not one of client, server or none")


def as_duration(value: Any) -> timedelta:
    if isinstance(value, str):
        return parse_duration(value.strip())
    if isinstance(value, int | float) and not isinstance(value, bool) and value >= 0:
        return parse_duration(f"{value:.6f}s")
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    raise ValueError(f"{value!r} is not a duration; write it like 0s, 90s, 1h30m or 7d")


def requiring(holds: Callable[[Any], object], otherwise: str) -> AfterValidator:
    """A rule for a setting. `otherwise` may have `{!r}` for the value."""

    def validate(value: Any) -> Any:
        if not holds(value):
            raise ValueError(otherwise.format(value))
        return value

    return AfterValidator(validate)


def as_words(value: Any) -> Any:
    """A list, or one string, with commas in either."""
    parts = [value] if isinstance(value, str) else [] if value is None else value
    if not isinstance(parts, list | tuple | set | frozenset) or not all(isinstance(part, str) for part in parts):
        raise ValueError(f"{value!r} is not a string or a list of strings")
    words = [word.strip() for part in parts for word in part.split(",") if word.strip()]
    # An unset shell variable must not widen a run to every namespace, or drop a protection.
    if parts and not words:
        raise ValueError("it is empty")
    return tuple(dict.fromkeys(words))


def _each(check: Callable[[str], str]) -> AfterValidator:
    return AfterValidator(lambda words: tuple(map(check, words)))


def _code_glob(glob: str) -> str:
    if not _matching((glob,)):
        raise ValueError(f"{glob!r} matches no code{suggestion(glob, list(CODES)) or '; see olm-repair explain'}")
    return glob


def _repairs(words: tuple[str, ...]) -> tuple[str, ...]:
    allowed = ["default", "none", *(name for name, code in CODES.items() if code in REPAIRS)]
    for word in words:
        if word in CODES and word not in allowed:
            raise ValueError(f"{word} is only ever reported, and has no repair")
        if word not in allowed:
            raise ValueError(f"{word!r} is not an exact code, default or none{suggestion(word, allowed)}")
    if "none" in words and len(words) > 1:
        raise ValueError("none cannot be combined with a repair")
    return words


def _lock_globs(globs: tuple[str, ...]) -> tuple[str, ...]:
    for glob in globs:
        # Such a glob would match nothing, and so protect nothing.
        if "/" not in glob and not glob.startswith("*") and not glob.endswith("*"):
            raise ValueError(f"{glob!r} is not namespace/name; for any namespace, write '*/{glob}'")
    return tuple(alias for glob in globs for alias in ((glob,) if "/" in glob else (glob, f"*/{glob}")))


def _object(word: str) -> str:
    alias, _, name = word.partition("/")
    kind = kind_called(alias)
    if kind is None or not name or "/" in name:
        raise ValueError(f"{word!r} is not KIND/NAME, such as Subscription/alpha")
    return f"{kind.name}/{name}"


def _openshift_version(value: Any) -> str | None:
    # As a number, 4.10 would be 4.1.
    if value is None or (isinstance(value, str) and parse_release(value)):
        return value and value.strip()
    raise ValueError(f"{value!r} is not an OpenShift version; write it as text, like 4.17")


def _matching(globs: tuple[str, ...]) -> set[str]:
    return {name for name in CODES for glob in globs if fnmatchcase(name, glob)}


Duration = Annotated[timedelta, BeforeValidator(as_duration)]
PositiveDuration = Annotated[Duration, requiring(bool, "it must be longer than 0s")]
Namespaces = Annotated[
    tuple[str, ...],
    BeforeValidator(as_words),
    _each(check_namespace),
    AfterValidator(lambda names: tuple(sorted(names))),
]
Words = Annotated[tuple[str, ...], BeforeValidator(as_words)]


class Flag:
    """How the command line takes a setting. With no `value`, it is a switch. The keywords are argparse's."""

    def __init__(self, group: str, value: str, meaning: str, *, short: str = "", **how: Any) -> None:
        self.group, self.value, self.meaning, self.short = group, value, meaning, short
        self.how: dict[str, Any] = ({"metavar": value} if value else {"action": "store_true"}) | how


#: A flag that may be given several times.
Flags = partial(Flag, action="append")
CHECK, CHANGE, TIME = "what to check", "what to change", "time"


class Settings(BaseModel):
    """Each field is the flag of the same name. Durations and lists may be given as the command takes them."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    dry_run: Annotated[
        Literal["none", "client", "server"],
        BeforeValidator(_dry_run),
        Flag(CHANGE, "server", "change nothing; server also tries each write", nargs="?", const="client"),
    ] = "none"
    namespace: Annotated[Namespaces, Flags(CHECK, "NS", "only these namespaces (default: all)", short="-n")] = ()
    exclude_namespace: Annotated[Words, Flags(CHECK, "GLOB", "leave these namespaces alone")] = ()
    checks: Annotated[
        Words, _each(_code_glob), Flags(CHECK, "CODES", "only these codes, or globs such as 'lock-*'")
    ] = ("*",)
    skip_checks: Annotated[Words, _each(_code_glob), Flags(CHECK, "CODES", "do not check for these")] = ()
    repair: Annotated[
        Words, AfterValidator(_repairs), Flags(CHANGE, "CODES", "what to repair: exact codes, default or none")
    ] = ("default",)
    only: Annotated[Words, _each(_object), Flags(CHANGE, "KIND/NAME", "repair just this object's finding")] = ()
    hold_upgrades: Annotated[bool, Flag(CHANGE, "", "skip a repair that would start an upgrade")] = False
    accept: Annotated[
        Words,
        _each(checked_acceptance),
        Flags(CHANGE, "CODE@VERSION", "go ahead despite this blocker of this version"),
    ] = ()
    min_age: Annotated[Duration, Flag(TIME, "DURATION", "leave younger faults to OLM")] = timedelta(minutes=5)
    lease_ttl: Annotated[PositiveDuration, Flag(TIME, "DURATION", "when an idle lease is abandoned")] = timedelta(
        hours=24
    )
    protect_lock: Annotated[
        Words, AfterValidator(_lock_globs), Flags(CHANGE, "GLOB", "namespace/name of locks never to touch")
    ] = ()
    olm_v1_namespace: Annotated[
        Namespaces, Flags(CHANGE, "NS", "where OLM v1 runs (default: olmv1-system, or OpenShift's)")
    ] = ()
    max_changes: Annotated[int, Flag(CHANGE, "N", "the most repairs in one run")] = Field(default=20, ge=0)
    timeout: Annotated[PositiveDuration, Flag(TIME, "DURATION", "for the whole run")] = timedelta(minutes=4)
    openshift_version: Annotated[
        str | None,
        BeforeValidator(_openshift_version),
        Flag(CHECK, "X.Y", "find what blocks an upgrade to this version"),
    ] = None

    if TYPE_CHECKING:
        # The fields accept more than the types that they end up with.
        def __init__(self, **fields: Any) -> None: ...

    @property
    def cluster_flags(self) -> list[str]:
        """What aims a printed command at the cluster that was read. Only the command knows of any."""
        return []

    @property
    def guard_flags(self) -> list[str]:
        """What a printed `olm-repair` command needs in order to decide as this run did."""
        durations = self.model_dump(include={"min_age", "lease_ttl"}, exclude_defaults=True)
        lists = ("exclude_namespace", "protect_lock", "olm_v1_namespace", "accept")
        return [
            *["--hold-upgrades"] * self.hold_upgrades,
            *(f"{spelled(name)}={span.total_seconds():.0f}s" for name, span in durations.items()),
            *(f"{spelled(name)}={each}" for name in lists for each in getattr(self, name)),
        ]

    @model_validator(mode="after")
    def _something_is_checked(self) -> Self:
        return self._refuse_first(
            {
                f"{BLOCKED.name} needs --openshift-version, the version that you will upgrade to": (
                    BLOCKED.name in self.checks and not self.openshift_version
                ),
                "--checks and --skip-checks leave nothing to check": not selected_codes(self),
                "--namespace and --exclude-namespace leave no namespace to check": (
                    self.namespace and not any(name in check_settings(self).scope for name in self.namespace)
                ),
            }
        )

    def _refuse_first(self, flaws: Mapping[str, object]) -> Self:
        """Raises for the first message whose condition holds."""
        if flaw := next(filter(flaws.get, flaws), None):
            raise ValueError(flaw)
        return self


def selected_codes(settings: Settings) -> list[Code]:
    names = _matching(settings.checks) - _matching(settings.skip_checks)
    if not settings.openshift_version:
        names.discard(BLOCKED.name)
    return [code for name, code in CODES.items() if name in names]


def may_repair(settings: Settings, code: Code) -> bool:
    return code.name in settings.repair or (code in REPAIRS and REPAIRS[code].default and "default" in settings.repair)


def check_settings(settings: Settings) -> CheckSettings:
    codes = frozenset(code.name for code in selected_codes(settings))
    return CheckSettings(
        Scope(settings.namespace, settings.exclude_namespace),
        settings.min_age,
        settings.lease_ttl,
        settings.protect_lock,
        codes,
        frozenset(name for name in codes if may_repair(settings, CODES[name])),
        settings.olm_v1_namespace or CONTROLLER_NAMESPACES,
        settings.hold_upgrades,
        settings.openshift_version or "",
        frozenset(settings.accept),
    )
