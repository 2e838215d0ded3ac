"""The command line. pydantic-settings' own parser cannot take a flag with an optional value."""

import argparse
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from repair.bad_input import BadInput
from repair.cli.options import GROUPS, Options, from_environment, resolve
from repair.cli.subcommand import EVERY, Subcommand, flags_of
from repair.model.times import brief
from repair.settings import DRY_RUN_WORDS, spelled, suggestion

_SEE_HELP = " (see olm-repair --help)"
_EPILOG = """\
Flags go before or after the command. Lists repeat the flag or, except for
--from and --as-group, use commas. Each flag is also a variable, such as
OLM_REPAIR_MIN_AGE. `olm-repair COMMAND --help` lists the flags of a command.

exit status:
  0  the run was complete     1  a read or a repair failed
  2  bad flag or input        3  --fail-on found something, or wait did not pass
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(message + _SEE_HELP)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def _format_action_invocation(self, action: argparse.Action) -> str:
        """A flag's value is named once, so that most flags fit on one line."""
        value = "" if action.nargs == 0 else f"[={action.metavar}]" if action.nargs == "?" else f" {action.metavar}"
        return ", ".join(action.option_strings) + value


def _parser(commands: Sequence[Subcommand], shown: set[str], **words: Any) -> argparse.ArgumentParser:
    # An abbreviation that works today could mean another flag tomorrow.
    made = _Parser(
        formatter_class=partial(_Formatter, max_help_position=30),
        add_help=False,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        **words,
    )
    made.add_argument("words", nargs="*", default=[], help=argparse.SUPPRESS)
    flags = {name: flag for command in commands for name, flag in flags_of(command.options).items()}
    groups = {title: made.add_argument_group(title) for title in GROUPS}
    for name, flag in flags.items():
        meaning = flag.meaning + _default(name, commands[0]) if name in shown else argparse.SUPPRESS
        groups[flag.group].add_argument(*filter(None, [flag.short, spelled(name)]), **flag.how, help=meaning)
    add = made.add_argument_group("help").add_argument
    add("-h", "--help", action="store_true", help="show this")
    add("--version", action="store_true", help="show the version of olm-repair")
    return made


def _default(name: str, command: Subcommand) -> str:
    """Of a number or a duration."""
    value = getattr(command.options.model_construct(), name, None)
    if type(value) not in (int, timedelta):
        return ""
    return f" (default: {command.defaults.get(name, brief(value) if isinstance(value, timedelta) else value)})"


def help_for(command: Subcommand, commands: Sequence[Subcommand]) -> str:
    about = f"{command.about[0].upper()}{command.about[1:]}."
    if not command.name:
        rows = [
            ("--dry-run", "what is stuck, why, and what a repair would change"),
            ("(no command)", "repair it; at a terminal, asks first"),
            *((each.usage.partition(" --")[0], each.about) for each in commands if each.name),
        ]
        about += "\n" + "".join(f"\n  {usage:<26}{meaning}" for usage, meaning in rows)
    usage = f"olm-repair {command.usage or '[COMMAND]'} [flags]"
    shown = command.accepted - command.fixed.keys()
    return _parser([command], shown, usage=usage, description=about, epilog=_EPILOG).format_help()


def parse(argv: Sequence[str], commands: Sequence[Subcommand]) -> tuple[Subcommand, list[str], dict[str, Any]]:
    """The command, its words, and only the flags that were given, so that the environment can fill in the rest."""
    named = {each.name: each for each in commands}
    names = list(filter(None, named))
    # With its value split off, `--version=2.0.0` gets the same answer as `--version 2.0.0`.
    argv = [part for word in argv for part in (word.split("=", 1) if word.startswith("--version=") else [word])]
    given, unknown = _parser(commands, set()).parse_known_intermixed_args(_without_swallowing(argv, names))
    flags = vars(given)
    words: list[str] = flags.pop("words", [])
    paths = flags.get("from", [])
    if not words and len(paths) > 1 and paths[-1] in names and not Path(paths[-1]).exists():
        words = [paths.pop()]
    command = named.get(words[0] if words else "", named[""])
    if unknown:
        flag = unknown[0].partition("=")[0]
        raise BadInput(f"unknown argument {flag}{_hint(flag, command)}")
    if "version" in flags and words[1:]:
        # A pipeline would take the exit status 0 for a pass.
        meant = "".join(
            f"; use {spelled(name)}" for name, flag in flags_of(command.options).items() if flag.value == "VERSION"
        )
        raise BadInput(f"--version only shows the version of olm-repair{meant}")
    if words and not command.name and "help" not in flags:
        raise BadInput(f"unknown command {words[0]!r}{suggestion(words[0], names) or _SEE_HELP}")
    return command, words[1:], flags


def options_for(command: Subcommand, flags: dict[str, Any], commands: Sequence[Subcommand]) -> Options:
    """A variable is shared by all commands, so one that this command has no use for is left out, and no error."""
    for name in flags:
        if name not in command.accepted:
            others = " or ".join(each.name for each in commands if name in each.accepted - EVERY)
            hint = f"; it goes with {others}" if others else f" (see olm-repair {command.name} --help)"
            raise BadInput(f"{command.name or 'olm-repair with no command'} does not take {spelled(name)}{hint}")
    known = {name for each in commands for name in each.accepted}
    beneath = {**command.defaults, **from_environment(command.accepted, known)}
    options = resolve(command.options, beneath, {**flags, **command.fixed})
    for name in command.fixed.keys() & flags.keys():
        if getattr(resolve(Options, {}, {name: flags[name]}), name) != getattr(options, name):
            raise BadInput(f"{command.name} takes {spelled(name)} only with the value {command.fixed[name]}")
    return options


def _without_swallowing(argv: list[str], commands: list[str]) -> list[str]:
    """In `--dry-run apply FILE` and `apply --dry-run FILE`, the word after the flag is not its value."""
    if not set(argv) & set(commands):
        return argv
    return [
        "--dry-run=client" if word == "--dry-run" and after.lower() not in DRY_RUN_WORDS else word
        for word, after in zip(argv, [*argv[1:], ""], strict=True)
    ]


def _hint(flag: str, command: Subcommand) -> str:
    if flag in ("-A", "--all-namespaces"):
        return "; all namespaces is the default"
    # Someone who follows a hint must not end up writing without being asked.
    known = {*map(spelled, command.accepted), "--help", "--version"} - {"--yes"}
    return suggestion(flag, sorted(known)) or _SEE_HELP
