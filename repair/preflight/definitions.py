"""Whether OLM and the API server accept a CSV's webhooks and aggregated APIs."""

import re
from collections.abc import Iterator
from functools import partial

from repair.model.apiserver import MutatingWebhookConfiguration, ValidatingWebhookConfiguration, service_of
from repair.model.cause import Cause
from repair.model.fields import Fields
from repair.model.olm import GROUP
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.snapshot import Snapshot
from repair.preflight.installed import webhook_configuration
from repair.preflight.parts import Result
from repair.preflight.trials import CORRECTED_BUNDLE, CREATE, dry_run

_CONFIGURATIONS = {
    "ValidatingAdmissionWebhook": ValidatingWebhookConfiguration.KIND,
    "MutatingAdmissionWebhook": MutatingWebhookConfiguration.KIND,
}
_PROTECTED = {"*", *(kind.name for kind in _CONFIGURATIONS.values())}
#: Of a Service's name and of a label's value.
_LONGEST_NAME = 63
_THREE_SEGMENTS = re.compile(r"{0}(\.{0}){{2,}}".format("[a-z0-9]([-a-z0-9]*[a-z0-9])?"))


def examine(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Cause]:
    hooks, owned = csv.spec.shared().children("webhookdefinitions"), set(csv.owned_crds)
    if len({each.text("generateName") for each in hooks}) < len(hooks):
        yield invalid(csv, "Two of its webhooks have the same generateName")
    if len(csv.name) > _LONGEST_NAME:
        yield invalid(csv, f"OLM puts its name into a label, which holds at most {_LONGEST_NAME} characters")
    for name in csv.servers:
        if name not in csv.deployments:
            yield invalid(csv, f"A webhook or API names a Deployment that it does not have: {name}")
        elif len(service := service_of(name)) > _LONGEST_NAME:
            yield invalid(
                csv, f"OLM would make the Service {service}, whose name has more than {_LONGEST_NAME} characters"
            )
    for hook in hooks:
        flaws = _flaws(hook, csv, owned)
        yield from (invalid(csv, f"Webhook {hook.text('generateName')} {flaw}") for flaw in flaws if flaws[flaw])


def _flaws(hook: Fields, csv: WholeCSV, owned: set[str]) -> dict[str, bool]:
    """Each with whether the webhook has it."""
    flaws = {"would intercept all API groups, OLM's own, or webhooks": any(map(_is_forbidden, hook.children("rules")))}
    if hook.text("type") == "ConversionWebhook":
        return flaws | {
            "converts, so the CSV must support only AllNamespaces": csv.install_modes != ["AllNamespaces"],
            "must name CRDs that the CSV owns": not owned.issuperset(hook.texts("conversionCRDs") or [""]),
        }
    name = hook.text("generateName")
    return flaws | {
        f"has a name of more than {_LONGEST_NAME} characters, too long for a label": len(name) > _LONGEST_NAME,
        "needs a domain name with at least three segments": len(name) <= _LONGEST_NAME
        and not _THREE_SEGMENTS.fullmatch(name),
        "needs sideEffects None or NoneOnDryRun": hook.text("sideEffects") in ("Some", "Unknown"),
        "has a timeout of more than 30 seconds": (hook.number("timeoutSeconds") or 0) > 30,
        "has a webhookPath that does not begin with /": hook.text("webhookPath")[:1] not in ("", "/"),
    }


def _is_forbidden(rule: Fields) -> bool:
    groups, resources = set(rule.texts("apiGroups")), set(rule.texts("resources"))
    return bool(groups & {"*", GROUP} or ("admissionregistration.k8s.io" in groups and resources & _PROTECTED))


def dry_runs(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Result]:
    declared = csv.spec.shared().children("webhookdefinitions")
    for type_, kind in _CONFIGURATIONS.items():
        if hooks := [each for each in declared if each.text("type") == type_]:
            yield partial(dry_run, kind, "", webhook_configuration(csv, hooks), CREATE, snapshot)


def invalid(csv: WholeCSV, why: str) -> Cause:
    return Cause(f"OLM cannot install CSV {csv.name}.", CORRECTED_BUNDLE, [why], code="csv-invalid")
