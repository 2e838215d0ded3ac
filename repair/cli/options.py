"""The command's settings: the library's, its own, and the environment beneath the flags."""

import os
import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, create_model, model_validator

from repair.health.target import Target
from repair.model.gates import Gate
from repair.model.times import parse_time
from repair.model.urls import is_http
from repair.settings import Settings, Words, check_namespace, spelled, suggestion

PREFIX = "OLM_REPAIR_"
#: What Kubernetes sets in a pod when its namespace has a Service whose name starts with olm-repair.
_SERVICE_LINK = re.compile(r"_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_[0-9]+_(TCP|UDP|SCTP)(_\w+)?)?)$")


class UsageError(Exception):
    """Something that the user gave is wrong. Nothing was done."""


def _time(value: Any) -> datetime:
    moment = parse_time(value)
    if moment is None:
        raise ValueError(f"{value!r} is not a time; write it like 2026-01-02T03:04:05Z")
    return moment


def _url(value: str) -> str:
    url = value if "://" in value else f"http://{value}"
    if not is_http(url) or " " in url:
        raise ValueError("it is not an http or https URL")
    return url.rstrip("/")


def _not_empty(value: str) -> str:
    # An unset shell variable must not fall back to another cluster.
    if not value:
        raise ValueError("it is empty")
    return value


def _gates(words: tuple[str, ...]) -> tuple[str, ...]:
    for word in words:
        if word not in list(Gate):
            raise ValueError(f"{word!r} is not one of {', '.join(Gate)}")
    return words


Text = Annotated[str, AfterValidator(_not_empty)]


class Options(Settings):
    yes: bool = False
    output: Literal["text", "json", "table", "markdown"] = "text"
    log_format: Literal["text", "json", "none"] = "text"
    fail_on_findings: bool = False
    fail_on: Annotated[Words, AfterValidator(_gates)] = ()
    pushgateway: Annotated[str, AfterValidator(_url)] | None = None
    kubeconfig: Text | None = None
    context: Text | None = None
    contexts: Words = ()
    as_user: Text | None = Field(default=None, alias="as")
    #: Only the variable is split at commas. A group's own name may hold them, as one from LDAP does.
    as_group: Annotated[tuple[Text, ...], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)] = ()
    sources: Annotated[tuple[Text, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = Field(
        default=(), alias="from"
    )
    now: Annotated[datetime, BeforeValidator(_time)] | None = None

    @property
    def cluster_flags(self) -> list[str]:
        given = [("--kubeconfig", self.kubeconfig), ("--context", self.context), ("--as", self.as_user)]
        given += [("--as-group", group) for group in self.as_group]
        return [f"{flag}={value}" for flag, value in given if value]

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.now and not self.sources:
            raise ValueError("--now goes with --from; a cluster's time comes from its API server")
        if self.sources and (self.pushgateway or self.dry_run == "server"):
            raise ValueError("--from opens no connection, so it cannot go with --pushgateway or --dry-run=server")
        if self.contexts and (self.context or self.sources):
            raise ValueError(f"--contexts cannot go with {'--context' if self.context else '--from'}")
        if self.contexts and self.dry_run == "none":
            raise ValueError("--contexts needs --dry-run or status; repair one cluster at a time, with --context")
        return self


def from_environment(used: set[str], known: set[str]) -> dict[str, Any]:
    """The variables as text. They are checked with the flags, once it is known which of them count."""
    names = sorted(name for name in os.environ if name.upper().startswith(PREFIX))
    if not names:
        return {}
    # It is slow to import, and most runs have no variable.
    from pydantic_settings import BaseSettings, EnvSettingsSource

    for name in names:
        key = name.upper()
        if key.removeprefix(PREFIX).lower() not in known and not _SERVICE_LINK.search(key):
            close = suggestion(key.removeprefix(PREFIX), [each.upper() for each in sorted(known)])
            raise UsageError(
                f"unknown variable {name}{close.replace('mean ', f'mean {PREFIX}') or ' (see olm-repair --help)'}"
            )
        # Left out, these would send the command to a cluster that was not meant.
        if key.removeprefix(PREFIX).lower() in {"from", "contexts"} - used:
            raise UsageError(f"this command needs one cluster, so it cannot go with {name}")
    fields: dict[str, Any] = dict.fromkeys(used, (str, ...))
    return EnvSettingsSource(create_model("Variables", __base__=BaseSettings, **fields), env_prefix=PREFIX)()


def resolve(model: type[Options], beneath: dict[str, Any], flags: dict[str, Any]) -> Options:
    try:
        return model(**beneath | flags)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        cause = error["msg"].removeprefix("Value error, ")
        if not error["loc"]:
            raise UsageError(cause) from None
        name = str(error["loc"][0])
        source = spelled(name) if name in flags else f"{PREFIX}{name.upper()}"
        given = "" if error["type"] == "value_error" else f", not {error['input']!r}"
        raise UsageError(f"{source}: {cause[0].lower()}{cause[1:]}{given}") from None


def target_of(command: str, words: list[str], options: Options) -> Target:
    if len(words) != 1:
        raise UsageError(f"{command} takes one Subscription or ClusterExtension: {command} NAME -n NAMESPACE")
    try:
        return Target.parse(words[0], options.namespace)
    except ValueError as error:
        raise UsageError(str(error)) from None


def pod_namespace() -> str:
    """Where the run's own Lease lives. There is no fallback, least of all to `default`."""
    name = os.environ.get("POD_NAMESPACE", "")
    try:
        return check_namespace(name) if name else ""
    except ValueError as error:
        raise UsageError(f"POD_NAMESPACE: {error}") from None
