"""The tool that applies a live object from Git or a chart, and would undo an edit of it."""

from basalt.cluster.client import Json

BY_HAND = "--field-manager=by-hand"
"""Flux removes the fields of any manager whose name begins with kubectl, as each of kubectl's own does."""
_FLUX = {"kustomize.toolkit.fluxcd.io": "Kustomization", "helm.toolkit.fluxcd.io": "HelmRelease"}


def of(body: Json) -> str | None:
    """Where the object is to be changed, in words, or None if no tool has left its mark on it."""
    labels, annotations = (body["metadata"].get(key, {}) for key in ("labels", "annotations"))
    for group, kind in _FLUX.items():
        if name := labels.get(f"{group}/name"):
            return f"the source of Flux's {kind} {labels.get(f'{group}/namespace', '')}/{name}"
    if tracked := annotations.get("argocd.argoproj.io/tracking-id") or labels.get(
        "argocd.argoproj.io/instance"
    ):
        return f"the source of Argo CD's Application {tracked.partition(':')[0]}"
    if release := annotations.get("meta.helm.sh/release-name"):
        return f"the values of the Helm release {release}"
    return None


def lasting(command: str, remark: str, body: Json) -> tuple[str, str]:
    """A step of advice about an object, changed so that the next sync does not undo it."""
    if not command.startswith("kubectl edit "):
        return command, remark
    source = of(body)
    if command.startswith(("kubectl edit cronjob ", "kubectl edit secret ")):
        # That is another object, whose own marks are not at hand.
        where = "in its Git source or chart"
        return (
            ("", f"For the {' '.join(command.split()[2:4])}, {where}: {remark}.")
            if source
            else (command, f"{remark}; {where}, if it has one")
        )
    return ("", f"In {source}: {remark}.") if source else (command, remark)
