"""A live object's name, path and status."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import orjson

from basalt.api.names import Kind, SharedKind
from basalt.cluster.client import Json
from basalt.cluster.resources import CALENDARS, CRON_JOBS, GROUPS, KINDS, Resource

if TYPE_CHECKING:
    from basalt.api.status.summary import Status

_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result")

GROUP = SharedKind.GROUP.value
CALENDAR = "Calendar"
CRON_JOB = "CronJob"
COMPANIONS = {GROUP: GROUPS, CALENDAR: CALENDARS}
WITHOUT_RUNS = frozenset({*COMPANIONS, CRON_JOB})
"""The kinds that have no runs of their own. A CronJob is shown only while no Schedule serves it."""
RESOURCES: dict[str, Resource] = {kind.value: each for kind, each in KINDS.items()} | COMPANIONS
_KIND_OF = {CRON_JOBS: CRON_JOB, **{resource: kind for kind, resource in RESOURCES.items()}}
PAUSABLE = (*Kind, GROUP)
PREFIXES = {"": Kind.SCHEDULE.value, "group": GROUP, **{kind.lower(): kind for kind in RESOURCES}}
"""The kind that each `PREFIX:NAME` stands for."""
_PREFIX_OF = {kind: f"{kind.lower()}:" for kind in _KIND_OF.values()} | {Kind.SCHEDULE: "", GROUP: "group:"}


def title(body: Json, with_namespace: bool = False) -> str:
    """The object's name as commands accept it, such as `NAME` or `reconciler:NAME`."""
    metadata = body["metadata"]
    namespace = metadata.get("namespace") if with_namespace else None
    return f"{_PREFIX_OF[body['kind']]}{f'{namespace}/' if namespace else ''}{metadata['name']}"


def typed(resource: Resource, items: Iterable[Json]) -> list[Json]:
    """The items of a list, from which the API server may leave the kind out."""
    implied = {"apiVersion": f"{resource.group}/{resource.version}", "kind": _KIND_OF[resource]}
    return [implied | item for item in items]


def path_of(body: Json, named: bool = True) -> str:
    metadata = body["metadata"]
    return RESOURCES[body["kind"]].path(metadata["namespace"], metadata["name"] if named else None)


def status_of(body: Json) -> "Status":
    from basalt.api.status import summary as status

    return status.load(orjson.dumps(body.get("status") or {}))


def salvaged(body: Json) -> Json:
    """The object, with only what the operator itself could read of its status."""
    from basalt.api.status import summary as status

    return body | {"status": orjson.loads(status.dump(status_of(body)))}


def salvaging(
    read: Callable[Concatenate[Json, _Rest], _Result],
) -> Callable[Concatenate[Json, _Rest], _Result]:
    """Let a function take status to be well formed. If it is not, the function gets a salvaged one."""

    @wraps(read)
    def tolerant(body: Json, /, *rest: _Rest.args, **named: _Rest.kwargs) -> _Result:
        try:
            return read(body, *rest, **named)
        except (LookupError, TypeError, ValueError, AttributeError):
            return read(salvaged(body), *rest, **named)

    return tolerant
