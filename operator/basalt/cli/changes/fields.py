"""Where two specs differ, found by walking their model.

Every field is reported unless the caller names it as accounted for. So a field that is added later shows up
with no change here. At worst it is reported when it is merely written out with its default.
"""

import json
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache
from typing import Any

from pydantic import BaseModel

from basalt.api.actions.action import ActionFields
from basalt.api.actions.formats import Format
from basalt.api.actions.http import DEFAULT_TIMEOUT, Http
from basalt.api.actions.queue import Queue
from basalt.api.finders.find import HttpFind, Postgres
from basalt.api.finders.for_each import DEFAULT_CALLS, DEFAULT_JOBS, ForEach
from basalt.api.reconciler import ReconcilerSpec
from basalt.api.retry import Retry
from basalt.api.schedule import ScheduleSpec
from basalt.api.secret import SecretKey, SecretName
from basalt.cadence import duration
from basalt.cli.changes import templates, values
from basalt.cli.changes.change import Change
from basalt.cli.changes.values import ABSENT
from basalt.core.definition import SWEEP_TIMEOUT
from basalt.finders.finder import PAGE_SECONDS


def differences(old: BaseModel, new: BaseModel, accounted_for: Collection[str]) -> Iterator[Change]:
    """`accounted_for` has attributes of the spec itself."""
    return _of_models("", old, new, (old, new), accounted_for)


@cache
def _fields(model: type[BaseModel]) -> dict[str, str]:
    return {name: info.alias or name for name, info in model.model_fields.items()}


def _in_effect(model: BaseModel, name: str, spec: BaseModel) -> object:
    """A field's value, or what the operator goes by if it is left out."""
    value = getattr(model, name)
    match model, name:
        case ActionFields(), "queue":
            return model.effective_queue
        case Queue(), "await_result":
            return bool(value)
        case Retry(), "delay":
            return float(model.first_pause)
        case Retry(), "max_delay":
            return float(model.longest_pause)
        case ReconcilerSpec(), "timeout":
            return value or float(SWEEP_TIMEOUT)
        case Postgres() | HttpFind(), "timeout":
            return value or float(PAGE_SECONDS)
        case Http(), "format" if isinstance(spec, ScheduleSpec) and model is spec.http:
            return value or Format.BASALT
        case Http(), "timeout" if isinstance(spec, ScheduleSpec) and model is spec.http:
            return value or spec.timeout or DEFAULT_TIMEOUT
        case ForEach(), "parallelism" if isinstance(spec, ScheduleSpec) and not spec.queue:
            return value or (DEFAULT_JOBS if spec.job_template else DEFAULT_CALLS)
    return value


def _of_models(
    prefix: str,
    old: BaseModel,
    new: BaseModel,
    specs: tuple[BaseModel, BaseModel],
    skipped: Collection[str] = (),
) -> Iterator[Change]:
    ours, theirs = vars(old), vars(new)
    for name, alias in _fields(type(new)).items():
        if name in skipped or (ours[name] == theirs[name] and name != "queue"):
            continue
        was, will_be = _in_effect(old, name, specs[0]), _in_effect(new, name, specs[1])
        if was == will_be:
            continue
        if name in ("options", "notices"):  # Leaving them out is the same as leaving each of them out.
            was, will_be = (each or type(was or will_be)() for each in (was, will_be))
        if isinstance(was, BaseModel) and isinstance(will_be, BaseModel) and not isinstance(was, SecretName):
            yield from _of_models(f"{prefix}{alias}.", was, will_be, specs)
        elif name == "job_template" and isinstance(was, bytes) and isinstance(will_be, bytes):
            yield from templates.differences(prefix, was, will_be)
        else:
            # No headers are the same as an empty mapping of them. A payload is held as bytes, and is not.
            empty = {} if isinstance(was, dict) or isinstance(will_be, dict) else ABSENT
            pair = (empty if each is None else as_written(each) for each in (was, will_be))
            yield from values.differences(prefix + alias, *pair)


def as_written(value: Any) -> object:
    """A value of a model, as a manifest would have it."""
    match value:
        case SecretKey():
            return f"key {value.key} of Secret {value.name}"
        case SecretName():
            return f"Secret {value.name}"
        case BaseModel():
            written = {
                name: alias for name, alias in _fields(type(value)).items() if name in value.model_fields_set
            }
            return {alias: as_written(getattr(value, name)) for name, alias in written.items()}
        case dict():
            return {key: as_written(each) for key, each in value.items()}
        case tuple() | list():
            return [as_written(each) for each in value]
        case bytes():
            return json.loads(value)
        case float() if duration.parse(text := duration.written(min(max(value, 0), 1e9))) == value:
            return text
        case datetime():
            return value.isoformat()
        case bool() | int() | float() | None:
            return value
    return str(value)
