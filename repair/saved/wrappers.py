"""Objects inside something that is no List, such as a watch event or the output of another tool.

They are refused and not read, since nothing says which of them still exist.
"""

from typing import Any

from repair.model.apiserver import APIService
from repair.model.fields import Fields
from repair.model.locks import Lease
from repair.model.olm import GROUP
from repair.model.olm_v1 import ClusterExtension
from repair.model.views import view_for
from repair.saved.limits import BadInput

#: Collectors wrap Pods and Nodes in reports of their own, which a whole tree must not fail on.
_GROUPS = {GROUP, *(view.KIND.group for view in (ClusterExtension, APIService, Lease))}


def refuse_wrapped(unread: Any) -> None:
    """Only an object with a uid counts. Any other is a manifest, and no cluster's state."""
    pending = [unread]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            view = view_for(value.get("apiVersion"), value.get("kind"))
            if not Fields(value).child("metadata").text("uid"):
                pending += value.values()
            elif view and view.KIND.group in _GROUPS:
                cause = (
                    f"its {view.KIND.name} is inside something that is not a List; save it with `kubectl get -o yaml`"
                )
                raise BadInput(cause)
