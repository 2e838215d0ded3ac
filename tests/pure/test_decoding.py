import gzip

import pytest

from repair.bad_input import BadInput
from repair.decoding import NESTING, documents, first_document, gunzip


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((word, word) for word in ("=", "12:30", "2024-01-01", "2024-01-01T00:00:00Z", "1.2.3", "_1", "1e999", "-a")),
        *(("yes", True), ("n", False), ("Off", False), ("~", None), ("", None), ("'no'", "no"), ("!!str 5", "5")),
        *(("010", 8), ("0x1F", 31), ("1_000", 1000), ("-3", -3), ("1e3", 1000), ("1.10", 1.1), ("089", 89)),
    ],
)
def test_a_scalar_is_read_as_go_reads_it(text, value):
    assert repr(first_document(f"key:\t{text}\n".encode())["key"]) == repr(value)


def test_keys_are_text():
    assert first_document(b"1: a\non: b\n") == {"1": "a", "true": "b"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["a: \U0001f600\r\n", '{"a": "\\ud83d\\ude00"}'])
def test_yaml_and_json_are_read_as_windows_saves_them(text, encoding):
    assert first_document(text.encode(encoding)) == {"a": "\U0001f600"}


def test_every_document_is_read():
    assert list(documents(b"---\na: 1\n---\n---\n- b\n")) == [{"a": 1}, None, ["b"]]


def test_aliases_and_merges_are_written_out():
    assert first_document(b"a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}\n")["d"] == {"b": 1, "c": 3}


def bomb(value):
    lines = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    return f"a0: &a0 {value}\n{''.join(lines)}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(bomb("x"), "aliases expand", id="aliases of text"),
        pytest.param(bomb("[]"), "aliases expand", id="aliases of empty lists"),
        pytest.param("[" * 100_000, "nested", id="deep flow"),
        pytest.param("- " * 100_000 + "a", "nested", id="deep block"),
        pytest.param("[" * (NESTING + 1) + "]" * (NESTING + 1), "nested", id="deep JSON"),
        pytest.param(f"a: &a {'[' * 150}{']' * 150}\nb: {'[' * 150}*a{']' * 150}", "nested", id="deep alias"),
        pytest.param(f"[{'{},' * 300_000}0]", "500,000 values", id="many values"),
        ("a: &a [*a]", "before it is defined"),
        ("? [a]\n: b", "key"),
        ("a: \0", "not valid YAML"),
    ],
)
def test_what_cannot_be_plain_data_is_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        first_document(text.encode())


def test_an_error_has_the_line_and_not_its_text():
    with pytest.raises(BadInput, match=r"^line 2: (?!.*s3cret)"):
        first_document(b"a: b\ntoken: s3cret: c\n")


def test_gunzip_stops_at_its_limit():
    assert gunzip(gzip.compress(b"x" * 10), 10) == b"x" * 10
    with pytest.raises(BadInput, match="more than 10 bytes"):
        gunzip(gzip.compress(b"x" * 11), 10)


def test_gzip_that_is_cut_off_is_refused():
    with pytest.raises(BadInput, match="cut off"):
        gunzip(gzip.compress(b"x" * 100)[:-4])
