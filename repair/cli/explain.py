"""`olm-repair explain [CODE]`."""

import sys

from repair.bad_input import BadInput
from repair.cli import streams
from repair.cli.console import Console
from repair.cli.options import Options
from repair.cli.subcommand import Subcommand
from repair.output import explain
from repair.registry import CODES, REPAIRS
from repair.settings import suggestion


def main(codes: list[str], options: Options, console: Console) -> int:
    known = CODES | {code.name: code for code in REPAIRS}
    for code in codes:
        if code not in known:
            hint = (
                suggestion(code, list(known)) or "; see olm-repair explain, or docs/preflight.md for a blocker's code"
            )
            raise BadInput(f"unknown code {code!r}{hint}")
    pen = streams.pen(sys.stdout)
    pages = [explain.one(known[code], pen, streams.width()) for code in codes]
    sys.stdout.write("\n".join(pages) or explain.overview(pen))
    return 0


COMMAND = Subcommand(
    "explain [CODE]", "the symptom, cause, repair and risk of a finding", main, fixed={"output": "text"}
)
