"""Whether an operator is serving, as far as the Leases that the user may list tell."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from basalt.api.duty import Duty
from basalt.api.instant import instant
from basalt.api.names import DUTY, NAMESPACES, OPERATOR_SELECTOR, SHARD_SELECTOR
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import LEASES

USUAL_HOME = "basalt-system"
"""Where the manual and the manifests install the operator."""
LAPSED = 30
"""A Lease counts as held for this many seconds. A failover and the usual clock skew are shorter."""
NO_LEASE = "no replica holds a Lease"
FORBIDDEN = "you may not list its Leases"


@lru_cache(maxsize=256)
def _shard(text: str) -> Callable[[Mapping[str, str]], bool]:
    from basalt.api import selector  # Slow to import.

    try:
        return partial(selector.selects, selector.parse(text))
    except ValueError:
        return lambda _: False


class Reach(NamedTuple):
    """What the holder of a Lease says that it serves."""

    namespaces: frozenset[str]
    shard: str

    def has_namespace(self, namespace: str) -> bool:
        return "*" in self.namespaces or namespace in self.namespaces

    def has(self, metadata: Json) -> bool:
        in_shard = not self.shard or _shard(self.shard)(metadata.get("labels") or {})
        return in_shard and self.has_namespace(metadata["namespace"])


@dataclass(frozen=True, slots=True)
class Leadership:
    leading: bool | None = None
    """Whether any replica holds a Lease, or None if that cannot be told."""
    reaches: frozenset[Reach] = frozenset()
    """Those of the Leases that are held."""
    doubt: str | None = None
    """Why it cannot be told."""
    duties: frozenset[tuple[str, Duty | None]] = frozenset()
    """The namespace and the duty of each Lease that is held, or else of the one that was held last."""


class _Lease(NamedTuple):
    reach: Reach
    held: bool
    renewed: float
    home: str
    duty: Duty | None


def _duty_in(flags: str) -> Duty | None:
    with suppress(ValueError):
        return Duty.in_flags(dict(each.split("=", 1) for each in flags.split()))
    return None


def _read(leases: Iterable[Json]) -> Iterator[_Lease]:
    for lease in leases:
        spec, metadata = lease.get("spec", {}), lease.get("metadata", {})
        stated = metadata.get("annotations", {})
        reach = Reach(frozenset(stated.get(NAMESPACES, "*").split(",")), stated.get(SHARD_SELECTOR, ""))
        renewed = instant(spec["renewTime"]) if "renewTime" in spec else 0
        held = bool(spec.get("holderIdentity")) and renewed >= time.time() - LAPSED
        yield _Lease(reach, held, renewed, metadata.get("namespace", ""), _duty_in(stated.get(DUTY, "")))


async def leadership(api: Api, namespace: str | None) -> Leadership:
    """`namespace` is the one that is being looked at, or None for all.

    A user who may not list every Lease may still list those where the operator is likely to be. Finding none
    there proves nothing.
    """
    try:
        found = list(_read(await api.list(LEASES.path(), labelSelector=OPERATOR_SELECTOR)))
    except ApiError as error:
        if error.status != 403:
            return Leadership(doubt=f"its Leases cannot be listed: {error}")
        found = []
        for home in {USUAL_HOME, namespace or USUAL_HOME}:
            with suppress(ApiError):
                found += _read(await api.list(LEASES.path(home), labelSelector=OPERATOR_SELECTOR))
        if not (found := [each for each in found if not namespace or each.reach.has_namespace(namespace)]):
            return Leadership(doubt=FORBIDDEN)
    reaches = frozenset(each.reach for each in found if each.held)
    serving = [each for each in found if not namespace or each.reach.has_namespace(namespace)]
    latest = [each for each in serving if each.held] or sorted(serving, key=lambda each: each.renewed)[-1:]
    return Leadership(bool(reaches), reaches, duties=frozenset((each.home, each.duty) for each in latest))
