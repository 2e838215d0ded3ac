"""The Lease that keeps two runs in one namespace from both writing."""

import socket
import threading
import time
import uuid
from contextlib import suppress

from repair.engine.instance import LEASE_NAME, SCOPE_MARK, Instance
from repair.engine.observer import Observer
from repair.gateway.budget import TIMED_OUT
from repair.gateway.cluster import Cluster
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.retry import Attempt
from repair.gateway.transport import in_background
from repair.model.fields import Json
from repair.model.kubectl import guarded, preconditions
from repair.model.locks import Lease
from repair.model.times import stamp

#: No run waits longer than this for another, whatever the Lease says.
_LONGEST_WAIT = 60


class HeldByAnother(Exception):
    """A run that is alive holds the Lease. The message names it."""


class OwnLease:
    def __init__(self, cluster: Cluster, instance: Instance) -> None:
        self._cluster = cluster
        self._instance = instance
        self._seconds = cluster.pace.lease
        self._identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self._valid_until = 0.0
        self._wrote = False
        self._done = threading.Event()
        #: The request that is being made, for an error to name.
        self.verb = "get"

    @property
    def held(self) -> bool:
        """False from the moment that another run could take it."""
        return time.monotonic() < self._valid_until

    def acquire(self, observer: Observer) -> None:
        """Raises `HeldByAnother` or `ApiFailure`."""
        seen = self._read(self._cluster)
        abandoned = None
        if seen and (holder := _holder(seen)):
            observer.info(f"Waiting to see whether {holder} still renews the Lease {seen.full_name}")
            abandoned = self._outwait(seen)
        self._cluster.retry("own lease", lambda attempt: self._hold(attempt, abandoned))
        in_background(self._keep_renewed)

    def release(self) -> None:
        """`renewTime` stays as the time of the last run. A failure is harmless, since the Lease expires."""
        self._done.set()
        self._valid_until = 0
        cluster = self._cluster.closing()

        def attempt(limits: Attempt) -> None:
            lease = self._read(cluster)
            if lease and _holder(lease) == self._identity:
                self._write(cluster, lease, {"holderIdentity": "", "leaseDurationSeconds": 1}, limits)

        if self._wrote:
            with suppress(ApiFailure):
                cluster.retry("release", attempt)

    def _outwait(self, seen: Lease) -> str | None:
        """Watches for one duration, by this machine's stopwatch. Returns the version that nobody renewed."""
        budget = self._cluster.budget
        until = time.monotonic() + min(seen.record.duration or self._seconds, _LONGEST_WAIT)
        while (left := until - time.monotonic()) > 0:
            budget.pause(min(left, self._seconds / 10))
            if budget.stopped or budget.left() < 1:
                raise Stopped(budget.stopped or f"{TIMED_OUT} while another held the Lease")
            lease = self._read(self._cluster)
            if lease is None or lease.version != seen.version:
                return None
        return seen.version

    def _hold(self, limits: Attempt, abandoned: str | None = None) -> None:
        """Takes or renews it."""
        lease = self._read(self._cluster)
        holder = _holder(lease)
        if lease and holder not in ("", self._identity) and lease.version != abandoned:
            raise HeldByAnother(f"another run, {holder}, holds the Lease {lease.full_name}")
        if self._done.is_set():
            return
        spec: Json = {"holderIdentity": self._identity, "leaseDurationSeconds": self._seconds}
        if holder != self._identity:
            spec["acquireTime"] = stamp(self._cluster.transport.now(), "microseconds")
        began, self._wrote = time.monotonic(), True
        self._write(self._cluster, lease, spec, limits)
        self._valid_until = began + self._seconds

    def _keep_renewed(self) -> None:
        while not self._done.wait(self._seconds / 3):
            try:
                # An attempt that hangs must give way to the next while the Lease still stands.
                self._hold(Attempt(self._seconds / 4, self._seconds / 4))
            except ApiFailure:
                continue
            except HeldByAnother:
                self._valid_until = 0
                return

    def _read(self, cluster: Cluster) -> Lease | None:
        self.verb = "get"
        raw = cluster.get(Lease.KIND, self._instance.namespace, LEASE_NAME)
        return Lease(raw) if raw else None

    def _write(self, cluster: Cluster, lease: Lease | None, spec: Json, limits: Attempt) -> None:
        mark = {
            "annotations": {
                SCOPE_MARK: "local" if self._instance.scope.namespaces == (self._instance.namespace,) else "cluster"
            }
        }
        body: Json = {"metadata": mark, "spec": spec | {"renewTime": stamp(cluster.transport.now(), "microseconds")}}
        self.verb = "patch" if lease else "create"
        try:
            if lease:
                cluster.patch(lease, None, guarded(body, preconditions(lease)), limits)
            else:
                body |= {"apiVersion": Lease.KIND.api_version, "kind": "Lease", "metadata": mark | {"name": LEASE_NAME}}
                cluster.create(Lease.KIND, self._instance.namespace, body, limits)
        except ApiFailure as failure:
            failure.retryable = failure.retryable or failure.status == 409
            raise


def _holder(lease: Lease | None) -> str:
    return lease.record.holder if lease else ""
