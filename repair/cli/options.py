"""The command's settings: the library's, its own, and the environment beneath the flags."""

import os
import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, create_model, model_validator

from repair.cli import prompt
from repair.health.target import Target
from repair.model.gates import Gate
from repair.model.times import parse_time
from repair.model.urls import is_http
from repair.settings import (
    CHANGE,
    CHECK,
    TIME,
    Flag,
    Flags,
    Settings,
    Words,
    as_words,
    check_namespace,
    spelled,
    suggestion,
)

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


Text = Annotated[str, AfterValidator(_not_empty)]

_OUTPUT, _READ = "output", "where to read"
OWN = "flags of this command"
#: In the order of --help.
GROUPS = (OWN, CHECK, CHANGE, TIME, _OUTPUT, _READ)


class Options(Settings):
    yes: Annotated[bool, Flag(CHANGE, "", "do not ask for confirmation", short="-y")] = False
    output: Annotated[
        Literal["text", "json", "table", "markdown"],
        Flag(_OUTPUT, "FORMAT", "text (default), table, markdown or json", short="-o"),
    ] = "text"
    log_format: Annotated[
        Literal["text", "json", "none"], Flag(_OUTPUT, "FORMAT", "the log on stderr: text (default), json or none")
    ] = "text"
    fail_on: Annotated[
        tuple[Gate, ...],
        BeforeValidator(as_words),
        Flags(_OUTPUT, "LIST", "exit 3 on any of: findings, waiting, unchecked"),
    ] = ()
    pushgateway: Annotated[
        Annotated[str, AfterValidator(_url)] | None, Flag(_OUTPUT, "URL", "push the run's metrics there")
    ] = None
    kubeconfig: Annotated[Text | None, Flag(_READ, "FILE", "default: as kubectl, or the pod's account")] = None
    context: Annotated[Text | None, Flag(_READ, "NAME", "default: the current context")] = None
    contexts: Annotated[Words, Flags(_READ, "GLOB", "many clusters; nothing is repaired")] = ()
    as_user: Annotated[Text | None, Flag(_READ, "USER", "act as this user or service account")] = Field(
        default=None, alias="as"
    )
    #: Only the variable is split at commas. A group's own name may hold them, as one from LDAP does.
    as_group: Annotated[
        tuple[Text, ...],
        BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v),
        Flags(_READ, "GROUP", "with --as: act as a member of this group"),
    ] = ()
    sources: Annotated[
        tuple[Text, ...],
        BeforeValidator(lambda v: [v] if isinstance(v, str) else v),
        Flag(_READ, "PATH", "saved files: a file, folder, archive or -", action="extend", nargs="+"),
    ] = Field(default=(), alias="from")
    now: Annotated[
        Annotated[datetime, BeforeValidator(_time)] | None,
        Flag(_READ, "TIME", "with --from: the time that ages run to"),
    ] = None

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
            close = suggestion(key.removeprefix(PREFIX), [each.upper() for each in sorted(known)], PREFIX)
            raise UsageError(f"unknown variable {name}{close or ' (see olm-repair --help)'}")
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
        if error["type"] == "value_error":
            cause = str(error["ctx"]["error"])
        else:
            cause = f"{error['msg'].lower()}, not {error['input']!r}"
        if not error["loc"]:
            raise UsageError(cause) from None
        name = str(error["loc"][0])
        source = spelled(name) if name in flags else f"{PREFIX}{name.upper()}"
        raise UsageError(f"{source}: {cause}") from None


def target_of(command: str, words: list[str], options: Options) -> Target:
    if len(words) != 1:
        raise UsageError(f"{command} takes one Subscription or ClusterExtension: {command} NAME -n NAMESPACE")
    try:
        return Target.parse(words[0], options.namespace)
    except ValueError as error:
        raise UsageError(str(error)) from None


def subscription_of(command: str, effect: str, words: list[str], options: Options) -> str:
    """For a command that repairs one Subscription: its name, if the command may go ahead with these options."""
    if len(words) != 1 or len(options.namespace) != 1:
        raise UsageError(f"{command} takes one Subscription and its namespace: {command} SUBSCRIPTION -n NAMESPACE")
    if "default" not in options.repair:
        raise UsageError(f"{command} is a repair of its own, so it cannot go with --repair {','.join(options.repair)}")
    if options.dry_run == "none" and not (options.yes or prompt.has_terminal()):
        raise UsageError(f"{command} {effect}, and there is no terminal to ask at; pass --yes, or --dry-run")
    return words[0]


def pod_namespace() -> str:
    """Where the run's own Lease lives. There is no fallback, least of all to `default`."""
    name = os.environ.get("POD_NAMESPACE", "")
    try:
        return check_namespace(name) if name else ""
    except ValueError as error:
        raise UsageError(f"POD_NAMESPACE: {error}") from None
