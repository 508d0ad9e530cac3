"""Whether every replica has the leader's duty. A rollout can stall, and any replica may come to lead."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from basalt.api.duty import Duty
from basalt.api.names import OPERATOR_SELECTOR
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import PODS

_NAMESPACE_FLAGS = ("-n", "--namespace")


@dataclass(frozen=True, slots=True)
class Replicas:
    count: int = 0
    differing: tuple[str, ...] = ()
    """The Pods that were started with another duty."""
    doubt: str | None = None
    """Why the replicas are not known."""


def _flags(container: Json) -> Iterator[tuple[str, str]]:
    words = [*container.get("command", ()), *container.get("args", ()), ""]
    for word, following in pairwise(words):
        flag, has_value, value = word.partition("=")
        yield flag, value if has_value else following


def _duty_of(flags: dict[str, str]) -> Duty | ValueError | None:
    try:
        return Duty.in_flags(flags)
    except ValueError as error:
        return error


def _of_pod(pod: Json, namespace: str | None) -> dict[str, str] | None:
    """Its flags, unless it is over, is no replica, or does not serve the namespace."""
    if pod.get("status", {}).get("phase") in ("Succeeded", "Failed"):
        return None
    for container in pod["spec"]["containers"]:
        flags = list(_flags(container))
        served = [value for flag, value in flags if flag in _NAMESPACE_FLAGS]
        if "operator" in dict(flags) and (namespace in served or not (namespace and served)):
            return dict(flags)
    return None


async def compare(
    api: Api, homes: Collection[str], namespace: str | None, led: Collection[Duty | None]
) -> Replicas:
    """Compare the operator's Pods in `homes` with the duties on the Leases."""
    count, differing = 0, []
    for home in sorted(homes):
        try:
            pods = await api.list(PODS.path(home), labelSelector=OPERATOR_SELECTOR)
        except ApiError as error:
            why = "you may not list them" if error.status == 403 else f"they cannot be listed: {error}"
            return Replicas(doubt=f"its Pods are in {home}, and {why}")
        for pod in pods:
            if (flags := _of_pod(pod, namespace)) is not None:
                count += 1
                if _duty_of(flags) not in led:
                    differing.append(f"{home}/{pod['metadata']['name']}")
    doubt = None if count else f"no Pod of the operator was found in {', '.join(sorted(homes))}"
    return Replicas(count, tuple(differing), doubt)
