"""Which target serves an object or a run.

Any object may have Jobs, from an earlier action, a hook or a sweep. So they are always looked after.
"""

from basalt.api.names import Kind
from basalt.api.status.run import Run
from basalt.core.destinations import TargetKind
from basalt.core.effects import Inspect
from basalt.core.queue_requests import WatchQueue
from basalt.core.runs.target import Forecast, Receiver, Target
from basalt.core.targets.call import HttpCall
from basalt.core.targets.job import errands, history, leftovers, records, staging
from basalt.core.targets.job.job_run import JobRun
from basalt.core.targets.queue import consumption
from basalt.core.targets.queue.awaited import AwaitedMessage
from basalt.core.targets.queue.marked import MarkedMessage
from basalt.core.targets.queue.unmarked import Message
from basalt.core.targets.sweep import Sweeping
from basalt.core.turn import Turn, View

TARGETS: dict[str, Target] = {
    TargetKind.JOB: JobRun(),
    TargetKind.MARKED: MarkedMessage(),
    TargetKind.UNMARKED: Message(),
    TargetKind.CALL: HttpCall(),
    TargetKind.SWEEP: Sweeping(),
}
_NOWHERE = Target()
_AWAITED = AwaitedMessage()

RECEIVERS: dict[type, Receiver] = {
    Inspect: records.receive_list,
    WatchQueue: consumption.receive,
    **_AWAITED.receivers,
    **{kind: receiver for target in TARGETS.values() for kind, receiver in target.receivers.items()},
}

observe_backends = records.observe
adopt_unrecorded = records.adopt_unrecorded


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
        errands.watch(turn)
    if turn.seen.pods or turn.seen.namesakes:
        leftovers.watch(turn)
    if turn.seen.jobs or turn.seen.pods:
        staging.remove_unwanted(turn, forecast)
        staging.remove_orphans(turn)
        history.prune(turn)
    if turn.seen.item_jobs.by_uid:
        history.prune_items(turn)
