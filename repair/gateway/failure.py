"""A request that did not succeed."""

import re
from dataclasses import dataclass

from repair.model.fields import Fields
from repair.model.report import Error
from repair.model.resource import Kind

_NOT_RBAC = re.compile(r"admission webhook|denied|being terminated|exceeded quota|ValidatingAdmissionPolicy")


@dataclass(eq=False)
class ApiFailure(Exception):
    message: str
    #: None where no usable answer came.
    status: int | None = None
    #: Worth another try.
    retryable: bool = False
    retry_after: float = 0
    #: The API server's own Status object. A load balancer's error page has none.
    body: Fields | None = None

    def __str__(self) -> str:
        return self.message

    def says_absent(self, name: str) -> bool:
        """Only the API server's word on this very object counts. Any proxy can answer 404."""
        return self.status == 404 and self.body is not None and self.body.child("details").text("name") == name

    @property
    def may_have_applied(self) -> bool:
        return self.status is None or self.status >= 500

    def as_error(self, verb: str, kind: Kind, namespace: str | None, subresource: str | None = None) -> Error:
        resource = f"{kind.plural}/{subresource}" if subresource else kind.plural
        message = self.message
        if self.status == 403 and not _NOT_RBAC.search(message):
            where = f"in namespace {namespace}" if namespace else "cluster-wide"
            rule = f'{{apiGroups: ["{kind.group}"], resources: ["{resource}"], verbs: ["{verb}"]}}'
            message = f"may not {verb} {resource} {where}; it needs the RBAC rule {rule}"
        return Error(verb, resource, namespace or None, self.status, message)


class Stopped(ApiFailure):
    """The run was told to stop, so the request was dropped."""
