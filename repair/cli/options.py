"""The command's settings: the library's, its own, and the environment beneath the flags."""

import os
import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, create_model, model_validator

from repair.bad_input import BadInput, blaming
from repair.cli import prompt
from repair.health.target import Target
from repair.model.gates import Gate
from repair.model.times import checked_time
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
    requiring,
    spelled,
    suggestion,
)

PREFIX = "OLM_REPAIR_"
#: What Kubernetes sets in a pod when its namespace has a Service whose name starts with olm-repair.
_SERVICE_LINK = re.compile(r"_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_[0-9]+_(TCP|UDP|SCTP)(_\w+)?)?)$")


def _url(value: str) -> str:
    url = value if "://" in value else f"http://{value}"
    if not is_http(url) or " " in url:
        raise ValueError("it is not an http or https URL")
    return url.rstrip("/")


#: An unset shell variable must not fall back to another cluster.
Text = Annotated[str, requiring(bool, "it is empty")]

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
        Annotated[datetime, BeforeValidator(checked_time)] | None,
        Flag(_READ, "TIME", "with --from: the time that ages run to"),
    ] = None

    @property
    def cluster_flags(self) -> list[str]:
        given = [("--kubeconfig", self.kubeconfig), ("--context", self.context), ("--as", self.as_user)]
        given += [("--as-group", group) for group in self.as_group]
        return [f"{flag}={value}" for flag, value in given if value]

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        return self._refuse_first(
            {
                "--now goes with --from; a cluster's time comes from its API server": self.now and not self.sources,
                "--from opens no connection, so it cannot go with --pushgateway or --dry-run=server": (
                    self.sources and (self.pushgateway or self.dry_run == "server")
                ),
                "--contexts cannot go with --context": self.contexts and self.context,
                "--contexts cannot go with --from": self.contexts and self.sources,
                "--contexts needs --dry-run or status; repair one cluster at a time, with --context": (
                    self.contexts and self.dry_run == "none"
                ),
            }
        )


def from_environment(used: set[str], known: set[str]) -> dict[str, Any]:
    """The variables as text. They are checked with the flags, once it is known which of them count."""
    names = sorted(name for name in os.environ if name.upper().startswith(PREFIX))
    if not names:
        return {}
    # It is slow to import, and most runs have no variable.
    from pydantic_settings import BaseSettings, EnvSettingsSource

    for name in names:
        setting = name.upper().removeprefix(PREFIX)
        if setting.lower() not in known and not _SERVICE_LINK.search(name.upper()):
            close = suggestion(setting, [each.upper() for each in sorted(known)], PREFIX)
            raise BadInput(f"unknown variable {name}{close or ' (see olm-repair --help)'}")
        # Left out, these would send the command to a cluster that was not meant.
        if setting.lower() in {"from", "contexts"} - used:
            raise BadInput(f"this command needs one cluster, so it cannot go with {name}")
    fields: dict[str, Any] = dict.fromkeys(used, (str, ...))
    return EnvSettingsSource(create_model("Variables", __base__=BaseSettings, **fields), env_prefix=PREFIX)()


def resolve(model: type[Options], beneath: dict[str, Any], flags: dict[str, Any]) -> Options:
    try:
        return model(**beneath | flags)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        cause = str(error.get("ctx", {}).get("error") or f"{error['msg'].lower()}, not {error['input']!r}")
        if not error["loc"]:
            raise BadInput(cause) from None
        name = str(error["loc"][0])
        raise BadInput(f"{spelled(name) if name in flags else PREFIX + name.upper()}: {cause}") from None


def target_of(command: str, words: list[str], options: Options) -> Target:
    if len(words) != 1:
        raise BadInput(f"{command} takes one Subscription or ClusterExtension: {command} NAME -n NAMESPACE")
    return Target.parse(words[0], options.namespace)


def subscription_of(command: str, effect: str, words: list[str], options: Options) -> str:
    """For a command that repairs one Subscription: its name, if the command may go ahead with these options."""
    if len(words) != 1 or len(options.namespace) != 1:
        raise BadInput(f"{command} takes one Subscription and its namespace: {command} SUBSCRIPTION -n NAMESPACE")
    if "default" not in options.repair:
        raise BadInput(f"{command} is a repair of its own, so it cannot go with --repair {','.join(options.repair)}")
    if options.dry_run == "none" and not (options.yes or prompt.has_terminal()):
        raise BadInput(f"{command} {effect}, and there is no terminal to ask at; pass --yes, or --dry-run")
    return words[0]


def pod_namespace() -> str:
    """Where the run's own Lease lives. There is no fallback, least of all to `default`."""
    with blaming("POD_NAMESPACE"):
        return check_namespace(name) if (name := os.environ.get("POD_NAMESPACE")) else ""
