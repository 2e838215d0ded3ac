"""Writes the parts of the Helm chart that follow from the checks, the alert rules and the version."""

import json
import re
from collections import defaultdict

import yaml

from repair.engine.rights import to_check, to_repair
from repair.registry import CODES, REPAIRS
from repair.version import __version__
from tests.support.manifests import CHART, MANIFESTS, rights

HEADER = "# Written by `make docs`. Do not edit.\n"
EVENTS = {("create", "", "events"), ("get", "", "events")}
#: A namespace admin may not write Endpoints, and so cannot grant it.
LEFT_OUT_FOR_TENANTS = {("patch", "", "endpoints")}


def triples(declared):
    return {(each.verb, each.kind.group, each.plural) for each in declared}


def rules(granted):
    verbs = defaultdict(list)
    for verb, group, resource in sorted(granted):
        verbs[group, resource].append(verb)
    return [{"apiGroups": [key[0]], "resources": [key[1]], "verbs": verbs[key]} for key in sorted(verbs)]


def manifest(path):
    return list(yaml.safe_load_all((MANIFESTS / path).read_text()))


def why_not_for_tenants(repair):
    """Empty if a tenant's job can make the repair."""
    if repair.reads_as_a_scan:
        return "its preflight reads CRDs and their objects in the whole cluster, so it would approve nothing"
    if any(each.plural == "installplans/status" for each in repair.writes):
        return "whoever may patch installplans/status can make OLM create anything"
    outside = [each.plural for each in repair.writes if each.plural == "secrets" or not each.kind.namespaced]
    return f"it writes {outside[0]} outside the namespace" if outside else ""


def chart_rights():
    look = triples(each for code in CODES.values() for each in to_check(code))
    repairs = {}
    for name, code in CODES.items():
        repair = REPAIRS.get(code)
        if repair and (repair.default or (MANIFESTS / "components" / name).exists()):
            added = triples(to_repair(code)) - EVENTS
            secrets = {each for each in added if each[2] == "secrets"}
            repairs[name] = {"default": repair.default, "cluster": rules(added - secrets)}
            if secrets:
                repairs[name]["olmV1Namespace"] = rules(secrets)
            if why := why_not_for_tenants(repair):
                repairs[name]["notForTenants"] = why
            else:
                repairs[name]["tenant"] = rules(added - LEFT_OUT_FOR_TENANTS)
    return {
        "look": {"cluster": rules(look), "tenant": rules(look & rights(manifest("tenant/rbac.yaml")))},
        "events": rules(EVENTS),
        "lease": manifest("own-lease/rbac.yaml")[0]["rules"],
        "operatorView": manifest("components/approve-up-to/rbac.yaml")[0]["aggregationRule"],
        "repairs": repairs,
    }


def expected():
    """Each file's text, by its path."""
    granted = chart_rights()
    schema, chart = CHART / "values.schema.json", CHART / "Chart.yaml"
    choices = json.dumps(["default", *sorted(granted["repairs"])])
    return {
        CHART / "files/rights.yaml": HEADER + yaml.safe_dump(granted, default_flow_style=None, sort_keys=False),
        CHART / "files/alerts.yaml": HEADER + (MANIFESTS / "components/alerts/rules.yaml").read_text(),
        schema: re.sub(r'("repairs": .*"enum": )\[.*?\]', rf"\g<1>{choices}", schema.read_text()),
        chart: re.sub(r"(?m)^(version|appVersion): .*", rf"\1: {__version__}", chart.read_text()),
    }


if __name__ == "__main__":
    for path, text in expected().items():
        path.write_text(text)
