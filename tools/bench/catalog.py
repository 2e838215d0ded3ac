"""The CPU time and memory of `preflight --catalog` on made-up catalogs, beside those of `opm validate`."""

import argparse
import base64
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support import catalogs as c
from tests.support import objects as o
from tests.support.command import COMMAND, environment
from tools.bench.measure import goal, measure

#: As many as OpenShift 4.20's community catalog has four times over, in about as many bytes.
PACKAGES, VERSIONS = 150, 22
SHARE_OF_OPM = 0.5
#: By how many times that input it is.
MEBIBYTES = {1: 96, 10: 256}
NAME = "package-name"


def bundle(index):
    """The oldest two carry a manifest, as those of an older index do. The others describe their CSV."""
    apis = [c.provides(f"{NAME}-{each}") for each in range(8)]
    fields = [{"path": f"part{each}", "displayName": "A part", "description": "What it is. " * 4} for each in range(9)]
    owned = [{"name": f"things{each}.example.test", "specDescriptors": fields} for each in range(6)]
    about = {"description": "A line about the operator.\n" * 100, "crdDescriptions": {"owned": owned}}
    manifest = base64.b64encode(json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "data": about}).encode()).decode()
    bulk = c.fact("olm.csv.metadata", about) if index > 1 else c.fact("olm.bundle.object", {"data": manifest})
    return c.v(f"1.{index}.0", *apis, bulk, skipRange=f">=1.{max(index - 2, 0)}.0 <1.{index}.0")


def write_catalog(folder, form, count):
    """opm takes only a folder, so the one JSON stream is alone in its own."""
    documents = c.package(NAME, *map(bundle, range(VERSIONS)))
    documents[0]["icon"] = {"base64data": "QUJD" * 5000, "mediatype": "image/png"}
    text = c.as_yaml(documents) if form == "folder" else c.as_json(documents)
    for name in (f"package-{index}" for index in range(count)):
        path = folder / name / "catalog.yaml" if form == "folder" else folder / "render.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as out:
            out.write(text.replace(NAME, name))
    return folder if form == "folder" else path


def write_cluster(path):
    """Twenty operators, of which the last is stranded."""
    starts = ["1.0.0"] * 19 + ["0.9.0"]
    operators = [each for index, version in enumerate(starts) for each in c.running(f"package-{index}", version)]
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [*o.ground(), *operators]}))
    return path


def goals(work, form, times, opm):
    catalog, output = write_catalog(work / "catalog", form, PACKAGES * times), work / "report.json"
    size = sum(each.stat().st_size for each in (work / "catalog").rglob("*.*"))
    flags = ["--from", write_cluster(work / "cluster.json"), f"--catalog=catalog={catalog}", "-o", "json"]
    cost = measure([COMMAND, "preflight", *flags], output, environment())
    verdicts = sorted(each["verdict"] for each in json.loads(output.read_text())["paths"])
    if verdicts != ["fails"] + ["passes"] * 19:
        raise RuntimeError(f"expected one stranded operator among 20, and got {verdicts}")
    print(f"{form}, {size / 1e6:,.0f} MB: {cost.cpu:.2f} s of CPU, {cost.mebibytes:.0f} MiB", flush=True)
    yield goal("MiB", cost.mebibytes, MEBIBYTES[times])
    if opm and times == 1:
        theirs = measure([opm, "validate", work / "catalog"], output, environment())
        print(f"  opm validate: {theirs.cpu:.2f} s of CPU, {theirs.mebibytes:.0f} MiB")
        yield goal("share of its CPU time", cost.cpu / theirs.cpu, SHARE_OF_OPM)
    shutil.rmtree(work / "catalog")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opm", default=os.environ.get("OPM"), help="an opm binary to compare with (default: $OPM)")
    opm = parser.parse_args().opm
    if not opm:
        print("OPM is not set, so the time is not compared with that of opm validate.")
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as work:
        met = [
            each for times in MEBIBYTES for form in ("folder", "stream") for each in goals(Path(work), form, times, opm)
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
