"""A catalog reads the same however it was saved, and a bad one is refused with its cause."""

import json

import pytest

from repair.bad_input import BadInput
from repair.catalogs import reading
from repair.catalogs.reading import read_catalog
from tests.support import catalogs as c
from tests.support.catalogs import package, v

TEXT = "Über\n\n---\n- type: olm.gvk\n}\n{\n" + "long " * 40
METADATA = c.fact("olm.csv.metadata", {"description": TEXT, "keywords": ["a"]})
DOCUMENTS = [
    *package("alpha", v("1.0.0", METADATA, c.provides("Thing")), v("2.0.0", c.needs("beta", "1.x"), METADATA)),
    *package("beta", v("1.0.0", c.fact("olm.bundle.object", {"data": "e30="})), fast=["1.0.0"]),
]
GRAPH = {"alpha.v1.0.0": ["Thing.v1.example.test"], "alpha.v2.0.0": ["the package beta 1.x"], "beta.v1.0.0": []}
FORMS = [c.as_json, c.as_yaml, lambda documents: "".join(map(json.dumps, documents))]
WARNINGS = (
    'time="2026-01-02T03:04:05Z" level=warning msg="DEPRECATION NOTICE:\\nSqlite-based catalogs are deprecated."\n'
    "WARN[0000] \x1b[1;33mDEPRECATION NOTICE:\nSqlite-based catalogs are deprecated.\x1b[0m\n"
    "opm : time=...\nAt line:1 char:1\n    + CategoryInfo          : NotSpecified: (:) [], RemoteException\n\n"
)


def graph(path):
    bundles = [each for one in read_catalog(str(path)).packages.values() for each in one.bundles.values()]
    return {each.name: [*each.apis, *(need.text for need in each.needs)] for each in bundles}


def refusal(path, text=None):
    if text is not None:
        path.write_text(text)
    with pytest.raises(BadInput) as refused:
        read_catalog(str(path))
    return str(refused.value)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("above", ["", WARNINGS])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_render_reads_the_same_however_it_was_saved(tmp_path, form, above, encoding, newline):
    (tmp_path / "render").write_text(above + form(DOCUMENTS), encoding, newline=newline)
    assert graph(tmp_path / "render") == GRAPH


@pytest.mark.parametrize("form", FORMS)
def test_a_document_may_end_anywhere_in_a_chunk_and_come_in_any_order(tmp_path, monkeypatch, form):
    c.written(tmp_path / "render", DOCUMENTS[::-1], [{"schema": "example.notes"}], form=form)
    for size in range(5, 60):
        monkeypatch.setattr(reading, "_CHUNK", size)
        assert graph(tmp_path / "render") == GRAPH


def test_a_folder_is_read_as_opm_reads_it(tmp_path):
    c.written(tmp_path / "alpha/catalog.yaml", DOCUMENTS[:4], form=c.as_yaml)
    c.written(tmp_path / "beta/deeper/index.json", DOCUMENTS[4:])
    (tmp_path / ".gitkeep").touch()
    (tmp_path / "beta/README.md").write_text("# About")
    assert refusal(tmp_path).startswith(f"{tmp_path}/beta/README.md: it is no file-based catalog")
    (tmp_path / ".indexignore").write_text("**/*\n!*.json\n!*.yaml\n")
    assert graph(tmp_path) == GRAPH


@pytest.mark.parametrize("form", FORMS)
def test_a_render_that_is_cut_anywhere_but_between_two_packages_is_refused(tmp_path, form):
    whole, first, path = form(DOCUMENTS), form(DOCUMENTS[:4]).rstrip(), tmp_path / "render"
    for end in range(len(whole.rstrip())):
        if whole[:end].rstrip().removesuffix("\n---") != first:
            assert any(cause in refusal(path, whole[:end]) for cause in ("cut off", "empty", "no file-based")), end


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("\ufeff\r\n", "it is empty"),
        (WARNINGS, "no file-based catalog"),
        ("---\n", "no file-based catalog"),
        ("apiVersion: v1\nkind: List\nitems: []\n", "no file-based catalog"),
        ('{"apiVersion": "v1", "kind": "List"}', "no file-based catalog"),
        (json.dumps(DOCUMENTS), "no file-based catalog"),
        ("schema: olm.template.basic\nentries: []\n", "it holds no package"),
        ('{"schema": "x"}\n{\n"a" 1,\n"b": 2}\n', "line 3: it is not valid JSON"),
        ("schema: x\n---\nschema: y\na: b: c\nd: e\n---\nschema: z\n", "line 4: it is not valid YAML"),
        (c.as_yaml(DOCUMENTS).replace("keywords:", "keywords: [", 1), "not valid YAML"),
        ("name: " + "[" * 300 + "]" * 300, "levels deep"),
    ],
)
def test_what_is_no_catalog(tmp_path, text, cause):
    assert cause in refusal(tmp_path / "render", text)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(c.written(tmp_path / "render", DOCUMENTS).parent))
    assert graph("~/render") == GRAPH


def test_a_path_that_holds_nothing(tmp_path):
    assert "it holds no package" in refusal(tmp_path)
    assert refusal(tmp_path / "absent") == f"{tmp_path}/absent: it cannot be read: No such file or directory"


@pytest.mark.parametrize("form", FORMS)
def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch, form):
    monkeypatch.setattr(reading, "DOCUMENT_SIZE", 1 << 20)
    assert "the limit" in refusal(tmp_path / "render", form([{"schema": "x", "name": "x" * (5 << 20)}]))


def changed(index, **fields):
    documents = package("alpha", "1.0.0", "2.0.0")
    documents[index] |= fields
    return documents


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        (package("alpha", "1.0.0", v("2.0.0", replaces=None)), "one head, and has alpha.v1.0.0, alpha.v2.0.0"),
        (package("alpha", v("1.0.0", replaces="2.0.0"), "2.0.0"), "one head, and has none"),
        (package("alpha", v("1.0.0", replaces="2.0.0"), "2.0.0", "3.0.0"), "a cycle"),
        (package("alpha", "1.0.0", "2.0.0", v("3.0.0", replaces=None, skips=["2.0.0"])), "stranded bundles"),
        (package("alpha", v("1.0.0", skipRange=">=v0.1.0")), "skipRange of alpha.v1.0.0"),
        (package("alpha", "1.0.0", "2.0.0", "1.0.0"), "entries twice"),
        (package("alpha", "1.0"), "not a version"),
        (package("alpha", "1.0.0") * 2, "twice"),
        (package("alpha", "1.0.0")[1:], "no olm.package"),
        (changed(0, defaultChannel="fast"), "lacks its default channel"),
        (changed(1, entries=[{"name": "alpha.v1.0.0"}]), "in no channel: alpha.v2.0.0"),
        (changed(1, entries={}), "wrong type in entries"),
        (changed(2, properties=[]), "needs one olm.package"),
        (changed(2, properties=changed(0)[3]["properties"]), "version 2.0.0 of package 'alpha' is there twice"),
        (changed(2, package=""), "lacks a name"),
    ],
)
def test_what_opm_would_not_serve(tmp_path, documents, cause):
    told = refusal(c.written(tmp_path / "render", documents, DOCUMENTS[4:]))
    assert cause in told
    assert told.endswith("the whole catalog would not be served")
