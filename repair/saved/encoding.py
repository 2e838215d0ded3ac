"""From the bytes that shells and editors save to text."""

import re
import textwrap
from collections.abc import Iterator

from repair.saved.limits import BadInput

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b\(B|[\x07\x0e\x0f]")
_JIRA_TAGS = re.compile(r"^\{(?:code|noformat)(?::[^{}\n]{0,80})?\}|\{(?:code|noformat)\}$", re.MULTILINE)
#: A web page, such as a ticket, puts spaces that do not break where the layout needs plain ones.
_PASTED = re.compile(r"""(?:\A|\n) *+(?:\xa0|"?(?:apiVersion|kind)"?:\xa0)""")
_BINARY = re.compile(r"[\x00-\x06\x0e-\x19]")
_DAMAGE = re.compile(r"\0{16,}+")
_WIDE = {
    "utf-32-le": re.compile(rb"\xff\xfe\0\0"),
    "utf-32-be": re.compile(rb"\0\0\xfe\xff"),
    "utf-16-le": re.compile(rb"\xff\xfe(?:[^\0]\0|\Z)|(?:[^\0]\0){4}"),
    "utf-16-be": re.compile(rb"\xfe\xff(?:\0[^\0]|\Z)|(?:\0[^\0]){4}"),
}
#: A mark with text after it. What came before may have been in another encoding, or of an odd length.
_NEW_OUTPUT = re.compile(
    rb"(?=\xff\xfe(?:[\t-~]\0){2}|\xfe\xff(?:\0[\t-~]){2}|\xff\xfe\0\0[\t-~]\0\0\0|\0\0\xfe\xff\0\0\0[\t-~])"
)
#: Every object has one of these, and no text in UTF-16 has such bytes.
_UTF8 = re.compile(rb'apiVersion|"kind"')


def decode(data: bytes) -> str:
    """A byte of another encoding, as in a description saved by a Windows console, spoils only its own word."""
    # Each output that PowerShell appends can bring its own mark.
    text = "".join(_parts(data)).replace("\ufeff", "")
    if "\r" in text:
        text = re.sub(r"\r+\n?", "\n", text)
    if any(each in text for each in "\x1b\x07\x0e\x0f"):
        text = _TERMINAL_CODES.sub("", text)
    if "{code" in text or "{noformat" in text:
        text = _JIRA_TAGS.sub("", text)
    if "\xa0" in text and _PASTED.search(text):
        text = text.replace("\xa0", " ")
    if text.lstrip("\n").startswith((" ", "\t")):
        text = textwrap.dedent(text)
    return text.rstrip("\x1a")


def decode_all(data: bytes) -> str:
    """As `decode`, for a whole file. Text in an encoding that was not told apart would be lost as gibberish."""
    text = decode(data)
    if b"\0" in data and data.replace(b"\0", b"").count(b"apiVersion") > text.count("apiVersion"):
        raise BadInput("a part of it is in another encoding, or is damaged; save it all as UTF-8")
    return text


def is_binary(head: str) -> bool:
    """Text with a stray control character or a block of zeros in it is damaged, and not binary."""
    rest = _DAMAGE.sub("", head.rstrip("\0"))
    return len(_BINARY.findall(rest)) * 100 > len(rest)


def _parts(data: bytes) -> Iterator[str]:
    """PowerShell's `>>` appends UTF-16 and other shells append UTF-8, whatever the file began with."""
    for output in _NEW_OUTPUT.split(data) if b"\0" in data else [data]:
        position = 0
        while found := _next_wide(output, position):
            start, encoding = found
            yield output[position:start].decode(errors="replace")
            utf8 = _UTF8.search(output, start)
            # The last wide character is a line end or a bracket, so it has the last zero byte.
            end = output.rfind(b"\0", start, utf8.start() if utf8 else None) + 1
            end = end if utf8 or output[end:].isascii() else len(output)
            position = end + (start - end) % (4 if "32" in encoding else 2)
            yield output[start:position].decode(encoding, errors="replace")
        yield output[position:].decode(errors="replace")


def _next_wide(data: bytes, position: int) -> tuple[int, str] | None:
    zero = data.find(b"\0", position)
    for start in (zero - 3, zero - 2, zero - 1, zero) if zero >= 0 else ():
        for encoding, pattern in _WIDE.items():
            if start >= position and pattern.match(data, start):
                return start, encoding
    return None
