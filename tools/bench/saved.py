"""Writes a must-gather, and measures `olm-repair --from` beside libyaml loading all its YAML."""

import argparse
import json
import random
import sys
import tarfile
import tempfile
import time
import zipfile
from functools import cache
from pathlib import Path

import yaml

from tests.support.command import COMMAND, environment
from tests.support.trees import must_gather
from tools.bench import fleet
from tools.bench.measure import goal, measure

TEMPLATE = "ns-99990"


@cache
def template(with_operators, unbound):
    """One namespace's files. Dumping YAML is slow, so the others are copies under another name."""
    index = 99990 if with_operators else 99991
    objects = json.loads(json.dumps(fleet.namespace(index, unbound)).replace(f"ns-{index}", TEMPLATE))
    pods = [each["metadata"]["name"] for each in objects if each["kind"] == "Pod"]
    rng = random.Random(0)
    logs = {
        f"namespaces/{TEMPLATE}/pods/{pod}/manager/manager/logs/current.log": "".join(
            f"2026-01-01T00:00:{n % 60:02}Z INFO reconciled object {rng.getrandbits(64):x} in {rng.random():.3f}s\n"
            for n in range(750)
        )
        for pod in pods
    }
    return must_gather(objects) | logs


def write_tree(root, size):
    written = index = 0
    while written < size or index < 100:
        ns = f"ns-{index:05}"
        for path, text in template(index % 5 == 0, fleet.is_unbound(index)).items():
            target = root / "image-sha256" / path.replace(TEMPLATE, ns)
            target.parent.mkdir(parents=True, exist_ok=True)
            written += target.write_text(text.replace(TEMPLATE, ns))
        index += 1
    return index


def olm_repair(title, source, output):
    cost = measure([COMMAND, "--from", source, "--min-age=0s", "-o", "json"], output, environment(), runs=3)
    found = [(each["code"], each["outcome"]) for each in json.loads(output.read_text())["findings"]]
    if found != [("subscription-unbound", "planned")] * 10:
        raise RuntimeError(f"expected the 10 faults and nothing else: {found}")
    print(f"  {title:40}{cost}", flush=True)
    return cost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=1024)
    size = parser.parse_args().mebibytes << 20
    print("Best time and worst peak memory of 3 runs; libyaml, of 1.")
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as name:
        folder = Path(name)
        tree, output = folder / "whole", folder / "output"
        write_tree(folder / "tenth", size // 10)
        tenth = olm_repair("a tenth of the size, as a folder", folder / "tenth", output)
        namespaces = write_tree(tree, size)
        paths = sorted(path for path in tree.rglob("*") if path.is_file())
        manifests = [path for path in paths if path.suffix == ".yaml"]
        share = sum(path.stat().st_size for path in manifests) >> 20
        print(f"{size >> 20} MiB in {len(paths)} files and {namespaces} namespaces, {share} MiB of it YAML:")
        with tarfile.open(folder / "whole.tar.gz", "w:gz", compresslevel=1) as tar:
            tar.add(tree, "must-gather")
        with zipfile.ZipFile(folder / "whole.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in paths:
                archive.write(path, path.relative_to(tree))
        costs = {form: olm_repair(form, folder / form, output) for form in ("whole", "whole.zip", "whole.tar.gz")}
        began = time.perf_counter()
        for path in manifests:
            list(yaml.load_all(path.read_bytes(), yaml.CSafeLoader))
        libyaml = time.perf_counter() - began
        print(f"  {'libyaml loading every YAML file':40}{libyaml:7.2f} s")
    met = [goal(f"share of libyaml's time, {form}", cost.seconds / libyaml, 0.2) for form, cost in costs.items()]
    met.append(goal("peak MiB", max(cost.mebibytes for cost in costs.values()), 256))
    met.append(goal("growth of time from a tenth", costs["whole"].seconds / tenth.seconds, 10))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
