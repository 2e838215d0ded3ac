"""Made-up file-based catalogs, and the operators that were installed from them."""

import json

import yaml

from tests.support import objects as o


def gvk(kind):
    return {"group": "example.test", "version": "v1", "kind": kind}


def provides(kind):
    return {"type": "olm.gvk", "value": gvk(kind)}


def needs_api(kind):
    return {"type": "olm.gvk.required", "value": gvk(kind)}


def needs(package, versions):
    return {"type": "olm.package.required", "value": {"packageName": package, "versionRange": versions}}


def fact(kind, value):
    return {"type": kind, "value": value}


def v(version, *properties, **edges):
    """An entry. `replaces` and `skips` take versions, and by default it replaces the entry before it."""
    return version, properties, edges


def _properties(package, version, more):
    return [*more, fact("olm.package", {"packageName": package, "version": version})]


def package(name, *stable, **others):
    """Its documents. The default channel is `stable`."""
    channels, bundles = [], {}
    for channel, versions in {"stable": stable, **others}.items():
        entries, before = [], None
        for version, more, edges in (v(each) if isinstance(each, str) else each for each in versions):
            replaces = edges.get("replaces", before)
            skips = [f"{name}.v{each}" for each in edges.get("skips", ())] or None
            named = {"name": f"{name}.v{version}", "replaces": replaces and f"{name}.v{replaces}", "skips": skips}
            entries.append(o.present(**edges | named))
            bundles.setdefault(version, _properties(name, version, more))
            before = version
        channels.append({"schema": "olm.channel", "package": name, "name": channel, "entries": entries})
    about = {"schema": "olm.bundle", "package": name, "image": "example.test/bundle"}
    return [
        {"schema": "olm.package", "name": name, "defaultChannel": "stable"},
        *channels,
        *(about | {"name": f"{name}.v{version}", "properties": each} for version, each in bundles.items()),
    ]


def as_json(documents):
    return "".join(json.dumps(each, indent=4) + "\n" for each in documents)


def as_yaml(documents):
    """As opm prints it: the keys are sorted, so the schema comes last."""
    return yaml.dump_all(json.loads(json.dumps(documents)), Dumper=yaml.CSafeDumper, explicit_start=True)


def running(name, version="1.0.0", *properties, ns=o.NS, **spec):
    """A Subscription and its CSV. The keywords go into the Subscription's spec."""
    csv = f"{name}.v{version}"
    sub = o.subscription(name, ns, installed=csv)
    sub["spec"] = o.present(**sub["spec"] | {"channel": "stable"} | spec)
    recorded = json.dumps({"properties": _properties(name, version, properties)})
    return [sub, o.csv(csv, ns, annotations={o.PROPERTIES: recorded})]


def written(path, *packages, form=as_json):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(form([each for documents in packages for each in documents]))
    return path
