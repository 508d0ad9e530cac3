"""Which groups select an object. It is worked out from bodies alone, and needs no operator."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from basalt.api.names import SharedKind
from basalt.core.groups.policy import Policy, read_policy

Body = Mapping[str, Any]


class Selecting(NamedTuple):
    """A group that selects an object."""

    name: str
    """What the object calls it: `NAME`, or `NAMESPACE/NAME` if it is in another namespace."""
    body: Body
    policy: Policy
    certain: bool
    """False if that depends on the labels of a Namespace which is not among the bodies."""


def _named_in_status(body: Body) -> list[str] | None:
    """The groups that the operator has found an object to be in. None if it has not seen the object."""
    with suppress(KeyError, TypeError):
        if body["status"]["observedGeneration"] >= 0:
            return list(body["status"].get("groups") or ())
    return None


class Selection:
    def __init__(self, bodies: Iterable[Body], default_namespace: str = "default") -> None:
        """It keeps the ScheduleGroups and the Namespaces among these, and passes over what is malformed."""
        self._default = default_namespace
        self._own: dict[str, list[tuple[Body, Policy]]] = {}
        self._spanning: list[tuple[Body, Policy]] = []
        self._labels: dict[str, Mapping[str, str]] = {}
        for body in bodies:
            with suppress(LookupError, TypeError, AttributeError):
                self._add(body)

    def _add(self, body: Body) -> None:
        if body["kind"] == "Namespace":
            self._labels[body["metadata"]["name"]] = dict(body["metadata"].get("labels") or {})
        elif body["kind"] == SharedKind.GROUP:
            metadata = {key: value for key, value in body["metadata"].items() if value}
            policy = read_policy({**body, "metadata": {"namespace": self._default, **metadata}})
            groups = self._spanning if policy.spans else self._own.setdefault(policy.namespace, [])
            groups.append((body, policy))

    def of(self, body: Body) -> Iterator[Selecting]:
        """Only the operator knows its own namespace, so a live object's status decides across namespaces."""
        metadata, named = body["metadata"], _named_in_status(body)
        namespace, labels = metadata.get("namespace") or self._default, metadata.get("labels") or {}
        for group, policy in (*self._spanning, *self._own.get(namespace, ())):
            name, covers = policy.name_in(namespace), policy.covers(namespace, self._labels.get(namespace))
            if policy.spans and named is not None:
                covers = name in named
            if covers is not False and policy.selects(labels):
                yield Selecting(name, group, policy, bool(covers))
