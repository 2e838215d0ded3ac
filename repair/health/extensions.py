"""What an extension's own objects prove. It is healthy only if every proof holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings
from repair.checks.extensions import failures
from repair.health.source import Health, Source
from repair.health.workloads import deployment_flaws, fresh_restarts
from repair.model.olm_v1 import ClusterExtension
from repair.model.report import State
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.workloads import Deployment
from repair.olm.controllers import Controller
from repair.olm.extension_deployments import deployments_of
from repair.olm.installations import Installation

FOR_EVERY_EXTENSION = frozenset(("operator-unexplained", "extension-stuck", "pod-failing"))


def _installation(extension: ClusterExtension, snapshot: Snapshot) -> Installation:
    return Installation(
        subject=extension,
        namespace=extension.install_namespace,
        package=extension.package,
        csv=extension.bundle,
        version=extension.bundle_version,
        channel=",".join(extension.channels),
        extension=extension.name,
    )


def judge(installation: Installation, snapshot: Snapshot, settings: CheckSettings) -> Health:
    extension = installation.subject
    assert isinstance(extension, ClusterExtension)
    deployments = deployments_of(extension, snapshot)
    health = next(
        chain(_flaws(extension, deployments), fresh_restarts(deployments, snapshot, settings)), Health(State.HEALTHY)
    )
    if health.state is State.STUCK:
        state = State.PROGRESSING if is_young(health.began, snapshot, settings) else State.STUCK
        evidence = [health.cause[0].upper() + health.cause[1:], *failures.seen(extension)]
        health = replace(health, state=state, evidence=evidence)
    pods = [symptoms.workload(each.namespace, each.name) for each in deployments]
    return replace(health, explained_by=[*health.explained_by, *pods], related=deployments)


def _flaws(extension: ClusterExtension, deployments: Sequence[Deployment]) -> Iterator[Health]:
    if extension.deleting:
        cause = f"it is being deleted, and waits for {', '.join(extension.finalizers) or 'its finalizers'}"
        yield Health(
            State.STUCK, cause, began=extension.deleted, dated=True, explained_by=[Controller.OPERATOR_CONTROLLER]
        )
    if not extension.is_current("Progressing"):
        began, down = failures.unanswered_since(extension), [Controller.OPERATOR_CONTROLLER]
        yield Health(State.STUCK, "the controller has not answered its spec", began=began, explained_by=down)
    if failure := extension.failure:
        yield Health(State.STUCK, f"Progressing has the reason {failure.reason}", began=extension.changed)
    if not (extension.is_installed and extension.is_current("Installed")):
        installed = extension.installed
        said = f": {installed.message}" if installed and installed.message else ""
        began = newest(extension.changed, installed.since if installed else None)
        yield Health(State.STUCK, f"Installed is not True for its current spec{said}", began=began)
    yield from deployment_flaws(deployments)


SOURCE = Source((ClusterExtension,), _installation, judge, FOR_EVERY_EXTENSION)
