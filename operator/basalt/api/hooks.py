"""The hooks, and what each is told of. A hook is a row here and a field of the same name in its spec."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic.alias_generators import to_snake

from basalt.api.names import AnyKind, Kind
from basalt.api.reasons import WAITS, Outcome, Reason


class Hook(StrEnum):
    ON_FAILURE = "onFailure"
    ON_SUCCESS = "onSuccess"
    ON_ERROR = "onError"
    ON_RUN = "onRun"

    @property
    def attribute(self) -> str:
        """Its name in the spec's model."""
        return to_snake(self)


@dataclass(frozen=True, slots=True)
class Audience:
    kind: Kind
    outcomes: frozenset[Outcome | None]
    """The outcomes that the hook hears of. None stands for a run that is overdue or is taking long."""
    of_failures: bool
    """Its tick has a `failure`, and repeats of one reason share a notice."""

    def hears(self, outcome: Outcome | None, reason: Reason | None) -> bool:
        """Every hook of failures also hears of a run that an upstream or a group has kept from starting."""
        return outcome in self.outcomes or (self.of_failures and reason in WAITS)


HOOKS = {
    Hook.ON_FAILURE: Audience(
        Kind.SCHEDULE, frozenset({*Outcome, None} - {Outcome.SUCCEEDED, Outcome.CANCELLED}), of_failures=True
    ),
    Hook.ON_SUCCESS: Audience(Kind.SCHEDULE, frozenset({Outcome.SUCCEEDED}), of_failures=False),
    Hook.ON_RUN: Audience(
        Kind.RECONCILER, frozenset(Outcome) - {Outcome.MISSED, Outcome.CANCELLED}, of_failures=False
    ),
    Hook.ON_ERROR: Audience(Kind.RECONCILER, frozenset({Outcome.FAILED}), of_failures=True),
}


def hooks_of(kind: AnyKind) -> list[Hook]:
    return [hook for hook, audience in HOOKS.items() if audience.kind is kind]
