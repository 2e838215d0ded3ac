"""The entry point."""

import atexit
import gc
import sys
from collections.abc import Sequence

from repair.bad_input import BadInput
from repair.cli import (
    apply,
    approve,
    arguments,
    describe,
    explain,
    preflight,
    prompt,
    reporting,
    rollback,
    scan,
    status,
    streams,
    wait,
)
from repair.cli.console import Console
from repair.engine.scanning.source import Aborted
from repair.output import views
from repair.output.terminal import printable
from repair.version import __version__

GC_THRESHOLD = 20_000

#: In the order of --help.
COMMANDS = [
    scan.COMMAND,
    status.COMMAND,
    describe.COMMAND,
    wait.COMMAND,
    preflight.COMMAND,
    apply.COMMAND,
    approve.COMMAND,
    rollback.COMMAND,
    explain.COMMAND,
]


def main(argv: Sequence[str] | None = None) -> int:
    streams.prepare()
    # A scan makes many small objects and few cycles. Collecting them often, and once more at exit, costs a tenth.
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    try:
        status = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return status
    except BadInput as error:
        _complain(str(error))
        return 2
    except KeyboardInterrupt:
        _complain("interrupted")
        return 1
    except OSError as error:
        # Files and sockets have their own handling, so this is stdout. A reader that leaves, as `head` does, is normal.
        if not isinstance(error, BrokenPipeError):
            _complain(f"cannot write the report: {error.strerror}")
        streams.discard(sys.stdout)
        return 1


def _dispatch(argv: Sequence[str]) -> int:
    command, words, flags = arguments.parse(argv, COMMANDS)
    if "help" in flags or "version" in flags:
        sys.stdout.write(arguments.help_for(command, COMMANDS) if "help" in flags else f"olm-repair {__version__}\n")
        return 0
    options = arguments.options_for(command, flags, COMMANDS)
    console = Console(options.log_format, asks=not options.yes and prompt.has_terminal())
    try:
        return command.main(words, options, console)
    except Aborted as aborted:
        return reporting.finish(aborted.report, views.FINDINGS, options, console)
    finally:
        console.clear()


def _complain(message: str) -> None:
    streams.tell(sys.stderr, f"olm-repair: {printable(message)}\n")
