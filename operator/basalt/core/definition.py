"""What an object asks for, boiled down to the same few facts for a Schedule and a Reconciler."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeVar

import orjson
from pydantic import ValidationError

from basalt.api import names
from basalt.api.actions.action import Action
from basalt.api.base import Model
from basalt.api.calendar import CALENDAR, home_and_name
from basalt.api.cron_jobs.from_cron_job import source_name
from basalt.api.finders.find import Find
from basalt.api.finders.for_each import ForEach
from basalt.api.group import GroupSpec
from basalt.api.hooks import HOOKS, Hook, hooks_of
from basalt.api.instant import instant
from basalt.api.names import AnyKind, Kind, SharedKind
from basalt.api.notices import Notices
from basalt.api.policy import CatchUp, ConcurrencyPolicy, RunPolicy
from basalt.api.reasons import Problem, Reason
from basalt.api.reconciler import ReconcilerSpec
from basalt.api.schedule import ScheduleSpec
from basalt.api.spec_errors import summary_of
from basalt.api.when.fields import When
from basalt.cadence import Cadence
from basalt.core import annotations, herds
from basalt.core.annotations import Annotation, Pause, Requests
from basalt.core.destinations import TargetKind, destination_of
from basalt.core.identity import CRON_JOB, Owner, Reference, digest, spread_offset

MAX_BACKLOG = 1000
SWEEP_TIMEOUT = 15 * 60
_ONE_AT_A_TIME = RunPolicy.model_construct(concurrency_policy=ConcurrencyPolicy.FORBID)
_POLICY_FIELDS = tuple(RunPolicy.model_fields)
_policy_values = attrgetter(*_POLICY_FIELDS)
_HOOK_FIELDS = {kind: [(hook, hook.attribute) for hook in hooks_of(kind)] for kind in Kind}
_M = TypeVar("_M", bound=Model)


@dataclass(frozen=True, slots=True)
class Source:
    """The CronJob that a Schedule takes its definition from."""

    name: str
    spec: bytes
    """The Schedule's own spec, as JSON."""
    last: str | None = None
    """The CronJob's cadence and policy when it was last seen, as JSON."""
    resolved: bool = False
    seen: object = None
    """What the plan was made from, of the CronJob."""


@dataclass(frozen=True, slots=True)
class Rows:
    """`forEach`, and the fields of the spec that then apply to each row instead of to the run."""

    source: ForEach
    spread: float | None
    forbids: bool
    keep: int
    """How many of a row's newest slots `catchUp` runs."""


@dataclass(frozen=True, slots=True)
class Plan:
    """A spec. If it has a `fault`, as much of it as could be read, so that its slots are still counted."""

    cadence: Cadence | None = None
    spread: float | None = None
    suspend: bool = False
    after: tuple[str, ...] = ()
    follows_only: bool = False
    """`after` is the frequency, so the cadence has no slots."""
    action: Action | None = None
    withheld: Action | None = None
    """The action, while a missing Calendar keeps it from being launched. Its active runs are followed."""
    target: str | None = None
    """Where the action goes, as `destination_of` writes it."""
    hooks: tuple[tuple[Hook, Action], ...] = ()
    notices: Notices | None = None
    policy: RunPolicy = _ONE_AT_A_TIME
    parameters: tuple[tuple[str, str], ...] = ()
    source: Source | None = None
    find: Find | None = None
    id_field: str | None = None
    max_per_run: int = 0
    batch: int | None = None
    rows: Rows | None = None
    fault: Problem | None = None

    @property
    def awaits(self) -> bool:
        """Whether the action is a queue whose runs stay active until a worker has finished."""
        return bool(self.action and self.action.queue and self.action.queue.await_result)

    @property
    def takes_a_place(self) -> bool:
        """Whether a group can count its runs, because something tells when each of them ends."""
        return self.action is not None and (self.find is not None or self.action.queue is None or self.awaits)

    def hook(self, hook: Hook) -> Action | None:
        return dict(self.hooks).get(hook)


@dataclass(frozen=True, slots=True)
class Definition:
    """One version of an object, less its status."""

    owner: Owner
    generation: int
    created: float
    plan: Plan
    offset: float
    """How long after its slot each scheduled run is due."""
    halted: bool
    """No slots are served: it is suspended, paused, or has no cadence."""
    when: str
    """Changes with any edit that must not fire a slot from before it."""
    paused: str | None
    run_now: Annotation | None
    claim: Annotation | None
    backfill: Annotation | None
    requests: Requests | None = None
    calendar: Reference | None = None
    """The Calendar that the cadence names. It is applied at the start of each turn."""
    edited_at: float | None = None
    """With `once`: the spec has not changed since this moment."""
    every_cluster: bool = False
    """It takes no part in a fleet, so a standby serves it too."""

    @property
    def timed_pause(self) -> Pause | None:
        return self.requests.timed_pause if self.requests else None

    @property
    def resumes_at(self) -> float | None:
        return self.requests.resumes_at if self.requests else None

    @property
    def references(self) -> tuple[Reference, ...]:
        """The other objects that the rules read for this one, each named once."""
        owner, replaces, source = self.owner, self.plan.policy.replaces_cron_job, self.plan.source
        if not (replaces or source or self.calendar):
            return ()
        # Kustomize renames a CronJob and its Schedule alike, but not the field that links them.
        named = dict.fromkeys((replaces, owner.name)) if replaces else (source.name,) if source else ()
        calendars = (self.calendar,) if self.calendar else ()
        return (*(Reference(CRON_JOB, owner.namespace, name) for name in named), *calendars)


@lru_cache(maxsize=256)
def _shared(action: Action) -> Action:
    """One instance for the many objects that have the same action."""
    return action


def _when(when: When | None) -> dict[str, Any]:
    if when is None:
        return {}
    fields: dict[str, Any] = {"cadence": when.cadence, "spread": when.spread, "suspend": bool(when.suspend)}
    if when.after:
        fields |= {"after": tuple(dict.fromkeys(when.after)), "follows_only": when.follows_only}
    return fields


@lru_cache(maxsize=256)
def _policy_with(*values: Any) -> RunPolicy:
    return RunPolicy.model_construct(**dict(zip(_POLICY_FIELDS, values, strict=True)))


def _policy(spec: RunPolicy | None) -> RunPolicy:
    """The policy fields alone, in one instance for the many objects that have the same."""
    return _policy_with(*_policy_values(spec)) if spec else _ONE_AT_A_TIME


def _hooks(kind: Kind, spec: Model) -> tuple[tuple[Hook, Action], ...]:
    return tuple(
        (hook, _shared(action)) for hook, name in _HOOK_FIELDS[kind] if (action := getattr(spec, name))
    )


def _schedule(spec: ScheduleSpec) -> Plan:
    action = _shared(
        Action.model_construct(job_template=spec.job_template, queue=spec.effective_queue, http=spec.http)
    )
    hooks = _hooks(Kind.SCHEDULE, spec)
    plan = Plan(
        **_when(spec), policy=_policy(spec), action=action, target=destination_of(action), hooks=hooks
    )
    if spec.notices:
        plan = replace(plan, notices=spec.notices)
    if spec.parameters:
        plan = replace(plan, parameters=tuple(spec.parameters.items()))
    if spec.job_template and herds.why_never_staged(spec.job_template, spec.stage_ahead):
        plan = replace(plan, policy=plan.policy.model_copy(update={"stage_ahead": 0}))
    return _for_each(plan, spec.for_each) if spec.for_each else plan


def _for_each(plan: Plan, source: ForEach) -> Plan:
    policy = plan.policy
    forbids = policy.concurrency_policy is ConcurrencyPolicy.FORBID
    return replace(
        plan,
        rows=Rows(source, plan.spread, forbids, MAX_BACKLOG if policy.catch_up is CatchUp.ALL else 1),
        find=source,
        spread=None,
        target=TargetKind.ROWS,
        policy=_policy(policy.model_copy(update={"concurrency_policy": ConcurrencyPolicy.ALLOW})),
    )


def _reconciler(spec: ReconcilerSpec) -> Plan:
    limits = {"timeout": spec.timeout or SWEEP_TIMEOUT, "job_history": spec.job_history}
    return Plan(
        **_when(spec),
        action=spec.redispatch,
        target=TargetKind.SWEEP,
        hooks=_hooks(Kind.RECONCILER, spec),
        notices=spec.notices,
        policy=_policy(_ONE_AT_A_TIME.model_copy(update=limits)),
        find=spec.find,
        id_field=spec.id_field,
        max_per_run=spec.max_per_run,
        batch=spec.batch,
    )


def _salvage(model: type[_M], spec: Mapping[str, Any]) -> _M | None:
    try:
        return model.model_validate(spec, extra="ignore")
    except ValidationError:
        return None


def read_plan(kind: AnyKind, spec: Mapping[str, Any]) -> Plan:
    """A spec with `fromCronJob` gives a plan with no action, which `from_cron_job.follow` completes."""
    try:
        if kind is Kind.SCHEDULE and "fromCronJob" in spec:
            own = ScheduleSpec.model_validate(spec)
            return Plan(policy=_policy(own), hooks=_hooks(Kind.SCHEDULE, own), notices=own.notices)
        if kind is Kind.SCHEDULE:
            return _schedule(ScheduleSpec.model_validate(spec))
        if kind is SharedKind.GROUP:
            group = GroupSpec.model_validate(spec)
            hook = group.on_failure
            return Plan(hooks=((Hook.ON_FAILURE, _shared(hook)),) if hook else (), notices=group.notices)
        return _reconciler(ReconcilerSpec.model_validate(spec))
    except ValidationError as error:
        pagers = {
            hook: _salvage(Action, spec.get(hook, {})) for hook in hooks_of(kind) if HOOKS[hook].of_failures
        }
        return Plan(
            **_when(_salvage(When, spec)),
            policy=_policy(_salvage(RunPolicy, spec) if kind is Kind.SCHEDULE else None),
            hooks=tuple((hook, action) for hook, action in pagers.items() if action),
            notices=_salvage(Notices, spec["notices"]) if "notices" in spec else None,
            fault=Problem(Reason.INVALID_DEFINITION, summary_of(error)),
        )


def _following_from(plan: Plan, owner: Owner, paused: str | None) -> dict[str, Any]:
    halted = plan.suspend or paused is not None or plan.cadence is None
    return {
        "plan": plan,
        "offset": spread_offset(owner.namespace, owner.name, plan.spread),
        "halted": halted,
        "when": digest(plan.cadence and plan.cadence.key, halted),
        "calendar": _calendar(owner, plan.cadence),
    }


def with_plan(definition: Definition, plan: Plan) -> Definition:
    """The same version of an object, after a change to something that its spec refers to."""
    return replace(definition, **_following_from(plan, definition.owner, definition.paused))


def _calendar(owner: Owner, cadence: Cadence | None) -> Reference | None:
    if cadence is None or cadence.fields.calendar is None:
        return None
    return Reference(CALENDAR, *home_and_name(cadence.fields.calendar, owner.namespace))


def _edited_at(metadata: Mapping[str, Any]) -> float | None:
    writers = (each for each in metadata.get("managedFields", ()) if "f:spec" in each.get("fieldsV1", {}))
    return max((instant(each["time"]) for each in writers if "time" in each), default=None)


def _stored_spec(schedule: Mapping[str, Any]) -> str | None:
    """What a Schedule's status remembers of its CronJob."""
    match schedule:
        case {"status": {"ledger": {"sourceSpec": str(stored)}}}:
            return stored
    return None


def read(kind: AnyKind, body: Mapping[str, Any], earlier: Definition | None = None) -> Definition:
    """Read an object. `earlier`, a version of the same one, saves reading an unchanged spec again."""
    metadata = body["metadata"]
    owner = (
        earlier.owner if earlier else Owner(kind, metadata["namespace"], metadata["name"], metadata["uid"])
    )
    if earlier and earlier.generation == metadata["generation"]:
        plan = earlier.plan
    else:
        plan = read_plan(kind, spec := body.get("spec", {}))
        if "fromCronJob" in spec and not plan.fault:
            name, own = source_name(spec["fromCronJob"], owner.name), bytes(memoryview(orjson.dumps(spec)))
            plan = replace(plan, source=Source(name, own, _stored_spec(body)))
    pause = annotations.read_pause(metadata)
    paused = pause.reason if pause else None
    written: dict[str, Any] = {
        "paused": paused,
        "requests": annotations.read_requests(metadata, pause),
        "run_now": annotations.read(metadata, names.RUN_NOW),
        "claim": annotations.read(metadata, names.RUN_CLAIMED),
        "backfill": annotations.read(metadata, names.BACKFILL),
        "edited_at": _edited_at(metadata) if plan.cadence and plan.cadence.fields.once else None,
        "every_cluster": metadata.get("annotations", {}).get(names.EVERY_CLUSTER) == "true",
    }
    if earlier and plan is earlier.plan and attrgetter(*written)(earlier) == tuple(written.values()):
        return earlier  # Most new versions differ only in status.
    return Definition(
        owner,
        generation=metadata["generation"],
        created=instant(metadata["creationTimestamp"]),
        **_following_from(plan, owner, paused),
        **written,
    )
