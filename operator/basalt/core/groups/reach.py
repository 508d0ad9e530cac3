"""What keeps a group with a `namespaceSelector` from holding, in whole or in part."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from basalt.api.reasons import Problem, Reason
from basalt.api.selector import Terms
from basalt.core.groups.places import Group, listed
from basalt.core.groups.policy import NAME_LABEL, Policy

REACHES_ALL = "ReachesAll"


@dataclass(slots=True)
class Reach:
    """What this operator serves, and what it can see."""

    home: str = ""
    """Its own namespace, which has its Lease."""
    namespaces: tuple[str, ...] = ()
    """Empty for all."""
    shard: Terms = ()
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By name, those of the namespaces that are in use, while a group needs them."""
    unreadable: str | None = None
    """Why it cannot read the labels of namespaces."""


def fault(policy: Policy, reach: Reach) -> Problem | None:
    """Why the group is `Stalled`."""
    if policy.misplaced:
        message = (
            f"only a group in the operator's own namespace, {reach.home}, may have a namespaceSelector, "
            "so this one selects nothing; move it there, or remove the field"
        )
        return Problem(Reason.NOT_OPERATOR_NAMESPACE, message)
    if reach.unreadable and policy.reads_namespaces:
        verb = "get the namespaces that it serves" if reach.namespaces else "list namespaces"
        message = (
            f"the operator cannot read the labels of namespaces; let it {verb}, "
            f"or select by {NAME_LABEL} alone: {reach.unreadable}"
        )
        return Problem(Reason.NAMESPACES_UNREADABLE, message)
    return None


def _beyond_the_release(policy: Policy, served: tuple[str, ...]) -> str | None:
    names = [
        term.values
        for term in policy.namespace_terms or ()
        if term.key == NAME_LABEL and isinstance(term.values, frozenset) and not term.negated
    ]
    if not names:
        return (
            f"this release serves only {listed(served)}, so the group holds nowhere else; "
            f"serve all namespaces, or select those by {NAME_LABEL}"
        )
    left_out = listed(
        each for each in names[0] if each not in served and policy.covers(each, None) is not False
    )
    return left_out and f"this release does not serve {left_out}, so the group does not hold there"


def _beyond_the_shard(policy: Policy, shard: Terms) -> str | None:
    if not (policy.limit or policy.has_hook) or set(shard) <= set(policy.terms or ()):
        return None
    fate = "launch nothing" if policy.limit else "are not told to onFailure"
    return f"members in other shards are Stalled, and {fate}; add this shard's selector to the group's"


def gap(group: Group, reach: Reach) -> Problem | None:
    """Where the group selects objects, or may do so, and does not hold."""
    policy = group.policy
    if not policy.spans:
        return None
    unserved = listed({member.namespace for member in group.unserved})
    namespaces = [
        unserved and f"this operator is not serving its members in {unserved}; its /readyz says why",
        _beyond_the_release(policy, reach.namespaces) if reach.namespaces else None,
    ]
    message = "; ".join(filter(None, (*namespaces, _beyond_the_shard(policy, reach.shard))))
    return (
        Problem(Reason.OUT_OF_REACH if any(namespaces) else Reason.GROUP_UNUSABLE, message)
        if message
        else None
    )
