"""Which target serves an object or a run.

Any object may have Jobs, from an earlier action, a hook or a sweep. So they are always looked after.
"""

from basalt.api.names import Kind
from basalt.api.status.run import Run
from basalt.core.effects import Inspect
from basalt.core.queue_requests import WatchQueue
from basalt.core.targets import consumption, job_errands, job_history, job_records, staging
from basalt.core.targets.awaited import AwaitedMessage
from basalt.core.targets.call import Call
from basalt.core.targets.job import JobRun
from basalt.core.targets.kinds import TargetKind
from basalt.core.targets.marked import MarkedMessage
from basalt.core.targets.sweep import Sweeping
from basalt.core.targets.target import Forecast, Receiver, Target
from basalt.core.targets.unmarked import Message
from basalt.core.turn import Turn, View
from basalt.core.workloads import leftovers

TARGETS: dict[str, Target] = {
    TargetKind.JOB: JobRun(),
    TargetKind.MARKED: MarkedMessage(),
    TargetKind.UNMARKED: Message(),
    TargetKind.CALL: Call(),
    TargetKind.SWEEP: Sweeping(),
}
_NOWHERE = Target()
_AWAITED = AwaitedMessage()

RECEIVERS: dict[type, Receiver] = {
    Inspect: job_records.receive_list,
    WatchQueue: consumption.receive,
    **_AWAITED.receivers,
    **{kind: receiver for target in TARGETS.values() for kind, receiver in target.receivers.items()},
}

observe_backends = job_records.observe
adopt_unrecorded = job_records.adopt_unrecorded


def target_of(view: View) -> Target:
    """Where launches have been going. An edit takes effect here once no launch is under way."""
    return TARGETS.get(view.ledger.target.partition(":")[0], _NOWHERE)


def target_of_run(view: View, run: Run) -> Target:
    """Where an active run went, whatever the action has become since."""
    if run.job_name:
        return TARGETS[TargetKind.JOB]
    if run.awaited:
        return _AWAITED
    return TARGETS[TargetKind.SWEEP if view.definition.owner.kind is Kind.RECONCILER else TargetKind.CALL]


def clean_up(turn: Turn, forecast: Forecast) -> None:
    target_of(turn).clean_up(turn)
    consumption.watch(turn)
    if turn.seen.jobs or turn.seen.item_jobs or turn.state.progress:
        job_errands.watch(turn)
    if turn.seen.pods or turn.seen.namesakes:
        leftovers.watch(turn)
    if turn.seen.jobs or turn.seen.pods:
        staging.remove_unwanted(turn, forecast)
        staging.remove_orphans(turn)
        job_history.prune(turn)
    if turn.seen.item_jobs.by_uid:
        job_history.prune_items(turn)
