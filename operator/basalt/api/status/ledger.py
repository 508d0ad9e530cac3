"""`status.ledger`: the operator's own bookkeeping, from which a new leader carries on."""

from dataclasses import dataclass, field

from basalt.api.duty import Assignment
from basalt.api.hooks import Hook
from basalt.api.instant import Instant
from basalt.api.reasons import Outcome, Reason
from basalt.api.status.part import Part
from basalt.api.status.rows import Unfinished
from basalt.api.status.run import Item, Result, Run, Trigger


@dataclass(frozen=True, slots=True)
class Failure(Part):
    """What `onFailure` and `onError` are told."""

    reason: Reason
    """One of a closed list."""
    message: str
    """The reason, for a person."""
    count: int
    """How many times it has happened since the last notice."""
    run_id: str
    """The run that it happened to."""
    outcome: Outcome | None = None
    """That run's outcome, if it has one."""
    job_name: str | None = None
    """That run's Job."""
    exit_code: int | None = None
    """The exit code of the container that failed."""
    container: str | None = None
    """The container that failed."""
    pod_reason: str | None = None
    """The kubelet's word for the failure, such as OOMKilled or Evicted."""
    pod_name: str | None = None
    """The Pod that failed last. It may have been deleted since."""


@dataclass(slots=True, eq=False)
class Notice(Part):
    """A call of a hook."""

    hook: Hook
    """Which hook."""
    trigger: Trigger
    """The trigger of the run that it is about."""
    scheduled_at: Instant
    """The slot of that run."""
    failure: Failure | None = None
    """What went wrong."""
    item: Item | None = None
    """The item that failed."""
    result: Result | None = None
    """What the run did."""
    sequence: int | None = None
    """Its order, from which its id follows."""
    job_name: str | None = None
    """The hook's Job, once it exists."""
    failing_since: Instant | None = None
    """When the first try to deliver it failed."""
    recovered: bool | None = None
    """The object has recovered, so the notice resolves an incident."""
    parameters: dict[str, str] | None = None
    """The parameters of the run, if it overrode any."""


@dataclass(slots=True)
class Quiet(Part):
    """An hour in which a reason gives no further notice."""

    reason: Reason
    """The reason."""
    until: Instant
    """The end of the hour."""
    held: Notice | None = None
    """The latest repeat, with their count, to be sent then."""
    recovered: bool | None = None
    """A run has succeeded since the last notice, so the next failure is news."""
    relapses: int | None = None
    """How many notices such failures have given in this hour."""


@dataclass(frozen=True, slots=True)
class Routing(Part):
    """What a receiver can route a notice by."""

    cluster_name: str | None = None
    """The operator's --cluster-name."""
    severity: str | None = None
    """From `notices`."""
    runbook: str | None = None
    """From `notices`."""
    labels: dict[str, str] | None = field(default=None, hash=False)
    """From `notices`."""
    until: Instant | None = None
    """When another took its place."""


@dataclass(slots=True, eq=False)
class Incident(Part):
    """What PagerDuty or an Alertmanager should show."""

    trigger: Trigger
    """The trigger of the run that it is about."""
    scheduled_at: Instant
    """The slot of that run."""
    since: Instant
    """When it was opened."""
    changed_at: Instant
    """When there was last a failure, or a member recovered."""
    sequence: int
    """The number of the latest change that the pager must be told of."""
    failure: Failure | None = None
    """What went wrong."""
    item: Item | None = None
    """The item that failed."""
    number: int | None = None
    """Tells the incidents of a group apart."""
    members: dict[str, Reason] | None = None
    """The members of a group that keep it open. If this is unset, any member does."""
    resolved_at: Instant | None = None
    """When it was resolved."""
    relapses: int | None = None
    """How many times in a row it was opened again within an hour."""
    told_to: str | None = None
    """A digest of the pager that has taken its latest change."""
    failing_since: Instant | None = None
    """Since when the pager has not taken it."""


@dataclass(frozen=True, slots=True)
class Served(Part):
    """How a slot ended, and with it any others up to the next entry."""

    at: Instant
    """The slot."""
    outcome: Outcome | None = None
    """Unset if it was not served, as in a suspension."""
    foreign: bool | None = None
    """It was another cluster's."""


@dataclass(slots=True)
class SlotRecord(Part):
    """What the objects that name this one in `after` need to know of it."""

    slots: list[Served] = field(default_factory=list)
    """Its latest slots, oldest first."""
    manual_success: Instant | None = None
    """The newest scheduledAt of a manual run that succeeded. It mends the slot of the open round."""


@dataclass(slots=True)
class Ledger(Part):
    """The operator's own bookkeeping."""

    uid: str
    """The object that it belongs to. A restored object starts afresh."""
    through: Instant
    """Every slot up to here has been accepted or counted."""
    generation: int
    """The generation that was last acted on."""
    when: str
    """A digest of the When fields, by which an edit is noticed."""
    target: str
    """A digest of where the action goes."""
    next: Instant | None = None
    """The first slot after `through`, if slots are being served."""
    writer: str | None = None
    """Tells one write of status from every other."""
    sequence: int = 0
    """The latest number given to a run or a notice."""
    pushed: int | None = None
    """How many scheduled messages the mark in Redis had counted."""
    claim: str | None = None
    """The latest claim of a run-now that was accepted."""
    signatures: dict[str, str] | None = None
    """For each kind of request, a digest of the signature that has been used."""
    pause: str | None = None
    """A digest of the pause that was last reported."""
    skips: int = 0
    """Overlap skips in a row."""
    bad_slots: int | None = None
    """Slots and requested runs in a row that were failed, missed, unknown or skipped for an overlap."""
    unconfirmed: Run | None = None
    """Slots that are missed unless the backend says that they were launched."""
    outbox: list[Notice] = field(default_factory=list)
    """Hooks still to be called."""
    quiet: list[Quiet] = field(default_factory=list)
    """Reasons that gave a notice in the last hour."""
    resume: str | None = None
    """Where a Reconciler's next run begins."""
    finder: str | None = None
    """A digest of the finder that `resume` belongs to."""
    deferring: bool = False
    """The CronJob being replaced still has the slots."""
    replaces: str | None = None
    """The CronJob that was last looked for."""
    never_seen: bool | None = None
    """That CronJob has never been seen."""
    source_uid: str | None = None
    """The CronJob that `fromCronJob` last led to."""
    source_generation: int | None = None
    """The generation of that CronJob that was last acted on."""
    source_spec: str | None = None
    """Its cadence and policy as JSON, by which its slots are counted while it is absent."""
    calendar: str | None = None
    """The Calendar's open days around `next`, by which an edit of it is sorted out."""
    stood_for: str | None = None
    """The latest slot that a Calendar placed, and the last day that it stood for."""
    failed_slot: Instant | None = None
    """The newest slot that has failed. The success of an older one is no recovery."""
    record: SlotRecord | None = None
    """How its slots ended, while another object names it in `after`."""
    followed: dict[str, Instant] | None = None
    """Left by a release that had no rounds. It goes once the follower is in phase."""
    by_hand: dict[str, Instant] | None = None
    """With `after` alone, each upstream's latest manual run that can start no further round."""
    cadence: str | None = None
    """A digest of its slots, while it has an upstream or a follower."""
    since: Instant | None = None
    """Since when it has had those slots."""
    incident: bool | None = None
    """A hook has been told of a failure, and of no recovery since."""
    incidents: list[Incident] | None = None
    """What a pager has open, and what it has lately been told to resolve."""
    routing: Routing | None = None
    """What those incidents are sent with."""
    former_routings: list[Routing] | None = None
    """What they were sent with before, while an Alertmanager may still have those alerts."""
    paused_until: Instant | None = None
    """When the pause that is in force ends."""
    duty: Assignment | None = None
    """In a fleet, which slots are this cluster's."""
    unfinished: list[Unfinished] | None = None
    """With forEach, what a retry has to repeat of the latest slots that did not succeed."""
