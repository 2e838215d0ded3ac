"""Deletes an APIService that OLM made, and that nothing serves."""

from repair.checks.apiservices.dead import DEAD
from repair.checks.check import may
from repair.model.apiserver import APIService
from repair.model.change import delete
from repair.repairs.repair import Context, Repair, Steps


def remove(api: APIService, context: Context) -> Steps:
    return Steps([delete(api)])


REPAIRS = (
    Repair(
        DEAD,
        remove,
        remedy="Deletes the APIService, if it carries OLM's owner labels.",
        risk="Namespaces that were waiting are then deleted, without the clean-up of that API's objects.",
        writes=may("delete", APIService),
    ),
)
