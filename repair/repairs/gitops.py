"""Whether a GitOps tool would set a Subscription's approval back to Automatic."""

from datetime import datetime, timedelta

from repair.model.olm.subscription import Subscription

#: What each tool leaves in the names of an object's labels, annotations or field managers.
_MARKS = {
    "Argo CD": ("argocd.argoproj.io/", "argocd-controller", "argocd-application-controller"),
    "Flux": ("toolkit.fluxcd.io/", "kustomize-controller"),
    "Config Sync": ("configsync.gke.io",),
    "An ACM policy": ("config-policy-controller",),
}
#: Longer than Argo CD's longest pause between two self-heals.
_SELF_HEAL_TIME = timedelta(minutes=10)


def tool_of(sub: Subscription) -> str:
    """Empty if none manages it."""
    names = " ".join([*sub.labels, *sub.annotations, *sub.managers])
    return next((tool for tool, marks in _MARKS.items() if any(mark in names for mark in marks)), "")


def keeps_automatic(sub: Subscription, now: datetime) -> bool:
    """A tool leaves a field alone that Git does not set."""
    # Argo CD applies nothing if a person has made the same change as Git, so what it last applied can be out of date.
    has_stayed_manual = sub.manual and sub.approval_set and now - sub.approval_set > _SELF_HEAL_TIME
    return bool(tool_of(sub)) and sub.applied_approval == "Automatic" and not has_stayed_manual
