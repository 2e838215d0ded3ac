import bz2
import contextlib
import gzip
import json
import lzma
import os
import re
import resource
import tarfile
import zipfile
from pathlib import Path

import pytest

from repair.bad_input import BadInput
from repair.saved import limits
from tests.support import objects as o
from tests.support import scenes
from tests.support.archives import tarred, zipped
from tests.support.command import olm_repair
from tests.support.saved import from_path
from tests.support.trees import as_list, as_yaml, write_files

LIST = as_list(scenes.lost_status())
YAML, JSON = as_yaml(LIST), json.dumps(LIST, indent=4)
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\n"
LAUGHS = (
    HEAD
    + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
    + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
)


def tar_header(name, size):
    member = tarfile.TarInfo(name)
    member.size = size
    return gzip.compress(member.tobuf() + YAML.encode() * 20)


TAR = tarred({"a.yaml": as_yaml(o.namespace()), "b.yaml": YAML * 8}, "w")
SECOND_MEMBER = TAR.index(b"b.yaml")
SUB = o.subscription(installed="alpha.v1.0.0")
WRAPPED = {
    "a watch event": json.dumps({"type": "ADDED", "object": SUB}),
    "a watch event in YAML": "---\n" + as_yaml({"type": "ADDED", "object": SUB}),
    "an array of watch events": json.dumps([{"type": "ADDED", "object": SUB}]),
    "another tool's output": json.dumps({"changed": False, "resources": [SUB]}),
    "an array in an array": json.dumps([[SUB]]),
    "a Template": "---\n" + as_yaml({"apiVersion": "template.openshift.io/v1", "kind": "Template", "objects": [SUB]}),
}
BAD = {
    **{name: (YAML + text, "Subscription is inside something that is not a List") for name, text in WRAPPED.items()},
    "JSON in a string": (YAML + json.dumps(JSON), "is quoted"),
    "an answer on the line of its command": (
        f"{YAML}$ kubectl get sub -o json {json.dumps(SUB)}",
        "a part of an object",
    ),
    "a status after a snip": (as_yaml(SUB).replace("\nstatus:", "\n...\nstatus:"), "status is cut off from its object"),
    "UTF-16 that is out of step": (YAML.encode("utf-16") + b"\n" + YAML.encode("utf-16-le"), "mixes encodings"),
    "UTF-16 appended to UTF-8": (YAML.encode() + YAML.encode("utf-16"), "mixes encodings"),
    "UTF-8 appended to UTF-16": (YAML.encode("utf-16") + JSON.encode(), "mixes encodings"),
    "UTF-16 in both byte orders": (YAML.encode("utf-16") + f"\ufeff{YAML}".encode("utf-16-be"), "mixes encodings"),
    "colours": (re.sub(r"(\w+):", "\x1b[36m\\1\x1b[0m:", YAML) + JSON, "line 1: .*coloured"),
    "spaces that do not break": (YAML.replace(": ", ":\xa0").replace("  ", "\xa0 "), "no-break spaces"),
    "a mistake after the items": (YAML + "a: b: c\nd: e\n", f"line {len(YAML.splitlines()) + 1}: it is not valid"),
    "xz with padding": (lzma.compress(YAML.encode()) + bytes(8) + lzma.compress(YAML.encode()), "damaged"),
    "two tars joined": (TAR * 2, "neither a member nor its end"),
    "xz with gzip after it": (lzma.compress(YAML.encode()) + gzip.compress(b"x"), "damaged"),
    "a cut xz": (lzma.compress(YAML.encode())[:-8], "cut off"),
    "a second bzip2 that is broken": (bz2.compress(YAML.encode()) + bz2.compress(b"x")[:10] + bytes(40), "damaged"),
    "a zip with text after it": (zipped({"a.yaml": YAML}) + YAML.encode(), "joined to the zip"),
    "empty": ("", "it is empty"),
    "prose": ("Dear support,\nmy operator is stuck.\n", "holds no Kubernetes object"),
    "other JSON": ('{"hello": 1}', "holds no Kubernetes object"),
    "a kubeconfig": ("apiVersion: v1\nkind: Config\nclusters: []\n", "holds no Kubernetes object"),
    "an empty List": (as_yaml(as_list([])), "holds no Kubernetes object"),
    "describe": ("Name:         alpha\nNamespace:    team-a\nSpec:\n  Channel:  stable\n", "`kubectl describe` output"),
    "a table": ("NAME    PACKAGE   SOURCE\nalpha   alpha     catalog\n", "table output"),
    "binary": (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "it is binary"),
    "cut JSON": (JSON[:2000], r"line \d+: it is cut off"),
    "cut YAML": (YAML[:2000], r"line \d+: .*cut off"),
    "cut before a spec": (as_yaml(o.subscription()).partition("spec:")[0], "cut off"),
    "a CSV cut before its spec": (as_yaml(o.csv()).partition("\nspec:")[0] + "\n", "ends before its spec"),
    "a tab": (YAML.replace("\n  kind: Namespace", "\n\tkind: Namespace"), "line 4: it is not valid YAML"),
    "broken JSON": (JSON.replace('"v1",', '"v1"', 1), "line 3: it is not valid JSON"),
    "JSON with a nameless object": (JSON.replace('"name": "team-a",', "", 1), r"line \d\d: a Namespace has no"),
    "a kind in small letters": (YAML.replace("kind: Subscription", "kind: subscription"), "spelled Subscription"),
    "a trailing comma": (JSON.removesuffix("\n}") + ",\n}", "it is not valid JSON"),
    "deep YAML": (HEAD + "data: " + "[" * 200_000, "nested more than 200"),
    "deep JSON": ('{"items": [' + "[" * 200_000, "cut off"),
    "aliases": (LAUGHS, "aliases expand to more than 8 MiB"),
    "a huge member": (tar_header("a.yaml", 3 * limits.GIB), "larger than 2 GiB"),
    "a huge archive": (tar_header("a.log", 200 * limits.GIB), "unpacks to more than 128 GiB"),
    "a cut tar.gz": (tar_header("a.yaml", len(YAML) * 20)[:-400], "cut off or damaged"),
    "JSON that lost its first line": (JSON.partition("\n")[2] + "\n" + JSON, "line 1: it holds a part of an object"),
    "one line of JSON that lost its start": (json.dumps(LIST)[1:] + "\n" + JSON, "line 1: "),
    "an object that lost its first line": (as_yaml(o.csv()).partition("\n")[2] + "---\n" + YAML, "no apiVersion"),
    "JSON with no kind": ('{"metadata": {"name": "alpha"}}\n' + JSON, "JSON with no kind"),
    "a tail of zeros": (JSON + "\0" * 4096, "zero bytes"),
    "a tar whose last members are zeros": (TAR[:SECOND_MEMBER].ljust(len(TAR), b"\0"), "neither a member nor its end"),
    "a tar with a broken header": (TAR.replace(b"b.yaml", b"c.yaml"), "neither a member nor its end"),
    "a tar with no end": (TAR[:SECOND_MEMBER], "cut off or damaged"),
    "a tar with text after it": (TAR + YAML.encode(), "neither a member nor its end"),
    "two zips joined": (zipped({"a.yaml": YAML}) * 2, "joined to the zip"),
    "a cut zip": (b"PK\x03\x04" + b"x" * 100, "cut off or damaged"),
}


@pytest.mark.parametrize(("content", "cause"), BAD.values(), ids=BAD)
def test_a_named_file_that_cannot_be_used_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    with pytest.raises(BadInput) as refusal:
        from_path(write_files(tmp_path, {"dump": content}) / "dump")
    assert str(refusal.value).startswith(str(tmp_path / "dump"))
    refusal.match(cause)


@pytest.mark.parametrize("text", [YAML[: YAML.rindex("kind: List") + 9], JSON], ids=["YAML", "JSON"])
def test_a_list_that_is_cut_anywhere_is_refused(tmp_path, text):
    for length in [*range(1, len(text), 37), *range(len(text) - 12, len(text))]:
        with pytest.raises(BadInput):
            from_path(write_files(tmp_path, {"dump": text[:length]}) / "dump")


def test_what_unpacks_beyond_its_declared_size_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_SIZE", limits.MIB)
    with pytest.raises(BadInput, match="limit for one file"):
        from_path(write_files(tmp_path, {"dump": gzip.compress(YAML.encode() * 1000)}) / "dump")


def test_a_tree_with_no_object_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.writestr("a.log", "text")
    for path in (tmp_path, tmp_path / "logs.zip"):
        with pytest.raises(BadInput, match="holds no Kubernetes object"):
            from_path(path)


def test_the_command_exits_2_for_a_named_file_and_1_for_one_in_a_tree(tmp_path):
    write_files(tmp_path, {"good.yaml": YAML, "cut.json": JSON[:500]})
    for name in ("cut.json", "absent.yaml"):
        done = olm_repair("--from", tmp_path / name)
        assert done.status == 2, done.err
        assert done.out == ""
        assert done.err.count("\n") == 1
        assert name in done.err
    done = olm_repair("--from", tmp_path, "--min-age=0s", "-o", "json")
    assert done.status == 1, done.err
    assert done.verdicts == [("subscription-unbound", "alpha", "planned")]


def test_what_is_is_skipped_or_doubtful_gets_a_warning(tmp_path):
    files = {
        "good.yaml": YAML,
        "other-cluster.yaml": as_yaml(o.namespace(uid="another")),
        "described.yaml": "Name:   alpha\n",
        "must-gather.tar.gz": b"",
        "failed-redirect.json": "",
        "manifest.yaml": as_yaml(o.subscription("loose", ns=None)),
        "cut.yaml": as_yaml(o.csv("cut.v1.0.0"))[:-4],
    }
    done = olm_repair("--from", write_files(tmp_path, files), "--now=2020-01-01T00:00:00Z", "-n", o.NS)
    for words in (
        "two uids",
        "Subscription loose has no namespace",
        "it is empty",
        "`kubectl describe`",
        "is not a zip",
        "may be cut off",
        "--now is earlier",
    ):
        assert words in done.err
    assert done.status == 0


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth else {"b.yaml": YAML})


LOST_IN_A_TREE = {
    "zeros in its middle": (YAML[:900] + "\0" * 4096 + YAML[900:], "zero bytes"),
    "zeros at its start": ("\0" * 4096 + YAML[40:], "zero bytes"),
    "UTF-16 after a prompt": (b"$ oc get\n" + YAML.encode("utf-16"), "mixes encodings"),
    "a wrapper": (WRAPPED["another tool's output"], "not a List"),
    "zeros at its end": (YAML[:900] + "\0" * 900, "zero bytes"),
    "nothing but zeros": ("\0" * 900, "zero bytes"),
    "a cut archive": (tarred({"b.yaml": YAML})[:-200], "cut off or damaged"),
    "too many archives": (nested(5), "inside 4 archives"),
    "a List that is cut after another kind": ('{"apiVersion": "v1", "items": [{"kind": "Event"}, {"a', "cut off"),
}


@pytest.mark.parametrize(("content", "cause"), LOST_IN_A_TREE.values(), ids=LOST_IN_A_TREE)
def test_a_file_in_a_tree_that_may_have_held_objects_is_an_error(tmp_path, content, cause):
    error = from_path(write_files(tmp_path, {"a.yaml": as_yaml(o.namespace()), "lost.yaml": content})).errors[0]
    assert "lost.yaml" in error.message
    assert cause in error.message


def test_what_does_not_fit_in_memory_is_refused(tmp_path):
    write_files(tmp_path, {"big.gz": gzip.compress(b"a: b\n" * (1 << 20)) * 205})
    limit = (400 * limits.MIB,) * 2
    done = olm_repair("--from", tmp_path / "big.gz", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit))
    assert done.status == 2, done.err
    assert "big.gz: it does not fit in the memory" in done.err


def test_a_folder_whose_files_cannot_be_reached_is_an_error(tmp_path):
    """Root may enter any folder, so it is the length of the path that keeps these files out of reach."""
    folder = write_files(tmp_path, {"a.yaml": as_yaml(o.namespace())})
    while len(str(folder)) < os.pathconf("/", "PC_PATH_MAX") - 200:
        folder /= "f" * 100
    folder.mkdir(parents=True)
    with contextlib.chdir(folder):
        Path(f"{'b' * 240}.yaml").write_text(YAML)
    [error] = from_path(tmp_path).errors
    assert "it cannot be read" in error.message
