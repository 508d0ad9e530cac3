"""Every rule, in the order in which it applies. This is the one place that names all features and targets.

An object gets only the rules of the features that it uses, so the others cost it nothing.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import ClassVar

from basalt.api import names
from basalt.api.names import Kind
from basalt.api.reasons import Problem
from basalt.api.status.run import Run
from basalt.core import effects
from basalt.core.calendars import applying
from basalt.core.cron_jobs import claims, cut_over, reports
from basalt.core.destinations import TargetKind
from basalt.core.duty import assigning, standby
from basalt.core.groups import hanging, membership, standstill
from basalt.core.launch import Sent, Sweep
from basalt.core.notices import hook_backlog, hooks, outbox
from basalt.core.order import by_hand, following, record, upgrade, upstreams
from basalt.core.queue_requests import AwaitEnd, CheckRun, WatchQueue
from basalt.core.requests import answers, manual_runs, pauses, requesters, self_pause
from basalt.core.row_requests import FanOut, LookUp, Survey
from basalt.core.rows import asking, fanning, instants, standing, surveys
from basalt.core.rows import memory as rows
from basalt.core.runs import admission, late_slots, lateness, launching, obstacles, tries
from basalt.core.runs.admission import Backlog, Occupant
from basalt.core.runs.replies import Receiver
from basalt.core.runs.target import Target
from basalt.core.slots import edits, only_slot, timetable
from basalt.core.slots.cursor import Findings
from basalt.core.state import Snapshot, State
from basalt.core.status import readiness, summary
from basalt.core.status.readiness import Readiness
from basalt.core.targets import call, sweep, switching
from basalt.core.targets.job import errands, job_run, leftovers, records, staging, start
from basalt.core.targets.queue import awaited, consumption, marked, unmarked
from basalt.core.turn import Turn, View
from basalt.core.verdicts import Verdict, Wait

Rule = Callable[[Turn], Findings | None]
"""A source of slots returns findings. Any other rule acts on the turn."""
Gate = Callable[[Turn], bool | None]
"""Returns True if the turn must wait for something that is on its way."""
Hold = Callable[[Run, View], Verdict]

FEATURES = (
    ("basalt.core.targets.job", records.is_used),
    ("basalt.core.notices", outbox.is_used),
    ("basalt.core.requests.pauses", pauses.is_used),
    ("basalt.core.calendars", applying.is_used),
    ("basalt.core.cron_jobs", cut_over.is_used),
    ("basalt.core.duty", assigning.is_used),
    ("basalt.core.groups", membership.is_used),
    ("basalt.core.order", following.is_used),
    ("basalt.core.rows", rows.is_used),
)
"""Where each optional feature's rules are defined, and whether an object needs them."""
FEATURES_BY_EDIT = (
    ("basalt.core.requests.requesters", requesters.is_used),
    ("basalt.core.requests.self_pause", self_pause.is_used),
    ("basalt.core.runs.late_slots", late_slots.is_used),
    ("basalt.core.runs.tries", tries.is_used),
)
"""As `FEATURES`, for those that only an edit can bring into use. They are asked once for each definition."""

_HOLDS_FIRST: tuple[Hold, ...] = (
    admission.not_cancelled,
    admission.is_due,
    pauses.not_skipped,
    tries.pause_is_over,
)
_HOLDS_LATER: tuple[Hold, ...] = (
    pauses.not_paused,
    self_pause.not_about_to_pause,
    claims.cron_job_has_stopped,
    standing.makes_a_round,
    upstreams.upstreams_succeeded,
)
_AWAITED = awaited.AwaitedMessage()


@dataclass(frozen=True, slots=True)
class Rules:
    # The steps of `decide`.

    define: tuple[Callable[[State, Snapshot, float], None], ...] = (
        pauses.apply,
        self_pause.apply,
        applying.apply,
        membership.prepare,
        following.apply,
        instants.apply,
    )
    """Bring into the definition what other objects add to it."""
    gather: tuple[Gate, ...] = (assigning.begin, membership.follow, cut_over.awaits_template)
    """Fetch what the definition still lacks."""
    observe: tuple[Gate, ...] = (
        records.observe,
        launching.follow_active,
        applying.is_awaited,
        following.is_awaited,
        requesters.awaits_policy,
        self_pause.follow,
        instants.is_awaited,
    )
    """Follow the active runs, and make sure that the view can be trusted."""
    recover: tuple[Rule, ...] = (
        assigning.slots,
        following.note_pause,
        upgrade.first_rounds,
        upgrade.finish,
        record.note_cadence,
        cut_over.slots_run_unseen,
        pauses.slots,
        pauses.remember,
        instants.due,
        fanning.remember_cadences,
        edits.slots,
        edits.remember,
        switching.follow_action,
        applying.recheck,
        applying.slots,
        reports.compare,
        cut_over.slots_taken,
        cut_over.defer,
        cut_over.slots_left_behind,
        cut_over.settle,
        cut_over.slots_held,
        following.rounds_of_a_pause,
    )
    """Ask the sources which slots a pause, an edit or another scheduler has taken away."""
    accept: tuple[Rule, ...] = (
        instants.after_edits,
        timetable.launched_on_an_old_view,
        timetable.due,
        instants.keep_the_cursor_close,
        applying.remember,
        by_hand.round_of_a_pause,
        following.open_rounds,
        by_hand.follow,
        launching.follow_adopted,
        manual_runs.accept_run_now,
        manual_runs.accept_backfill,
        answers.follow,
        requesters.finish,
        asking.look_up,
        fanning.remember_cadences,
        surveys.keep_current,
    )
    """Turn the slots that have come, and what people have asked for, into waiting runs."""
    admit: tuple[Rule, ...] = (
        membership.leave_line,
        launching.admit,
        tries.number_the_next,
        standstill.report,
        standby.report_straddling_rounds,
        lateness.report_long_runs,
        hanging.report,
        late_slots.report_unfinished,
        surveys.report_overdue,
    )
    """Launch the waiting runs that pass the `checks`, and tell of those that are late."""
    clean_up: tuple[Rule, ...] = (
        launching.clean_up,
        standby.follow,
        assigning.remember,
        consumption.watch,
        records.clean_up,
        claims.keep_current,
        self_pause.follow_soon,
        instants.save_the_cursor,
    )
    publish: tuple[Rule, ...] = (record.keep, late_slots.report_finished)
    """Keep or tell what others need to know of this turn, even if it was cut short."""
    sum_up: tuple[Rule, ...] = (
        hooks.follow_recovery,
        outbox.send,
        errands.follow_notices,
        obstacles.verify,
        self_pause.show,
        summary.describe,
    )
    """Call the hooks, and describe the object in status."""

    # Admission.

    checks: tuple[Callable[[Run, Backlog], Verdict], ...] = (
        *_HOLDS_FIRST,
        admission.no_overlap,
        admission.newest_in_line,
        admission.within_deadline,
        admission.not_superseded,
        *_HOLDS_LATER,
        admission.follows_in_order,
        membership.groups_are_usable,
        tries.is_numbered,
        admission.is_recorded,
        assigning.is_recorded,
        admission.backend_is_free,
        records.none_ahead,
        admission.has_room,
        fanning.has_room,
        hook_backlog.hooks_keep_up,
        membership.has_a_place,
        claims.slot_is_claimed,
    )
    holds: tuple[Hold, ...] = (*_HOLDS_FIRST, *_HOLDS_LATER)
    """The checks that keep a run back on purpose. Such a run is never an overlap, overdue or staged."""
    occupants: tuple[Callable[[View], Iterable[Occupant]], ...] = (leftovers.occupants, claims.occupants)
    late_from: tuple[Callable[[Run, View, float], float], ...] = (
        following.late_from,
        claims.late_from,
        tries.late_from,
    )
    """Each may put off the moment from which `startingDeadline` counts."""
    reserve: tuple[Callable[[Turn, Run], Verdict], ...] = (membership.reserve,)
    """Take what a run that has passed the checks needs in order to start."""
    line_up: tuple[Callable[[Turn, Run, Wait, Backlog], Problem | None], ...] = (membership.line_up,)
    """Ask for that on behalf of a run that has to wait."""

    # What an earlier leader has launched.

    adopt: tuple[Callable[[Turn, float], None], ...] = (records.adopt_unrecorded,)
    never_sent: tuple[Callable[[View, Run], bool], ...] = (following.was_never_sent,)

    # Status. The first rule that answers decides.

    faults: tuple[Callable[[Turn], Problem | None], ...] = (
        standing.fault,
        upstreams.fault,
        membership.fault,
        obstacles.fault,
    )
    ready: tuple[Callable[[View], Readiness | None], ...] = (
        standby.readiness,
        reports.stopped,
        self_pause.readiness,
        readiness.stopped,
        late_slots.readiness,
        upstreams.hindered,
        standing.unreadable,
        readiness.trouble,
        tries.readiness,
        standby.slots_elsewhere,
        standing.readiness,
        following.readiness,
        only_slot.passed_over,
        applying.leaves_no_slot,
        reports.never_seen,
    )
    skips: tuple[Callable[[View, Run], bool], ...] = (pauses.is_skipped,)
    """Whether `nextRunTime` passes over a slot."""

    # Targets, and who takes the answer to each request.

    nowhere: ClassVar[Target] = Target()
    targets: ClassVar[Mapping[str, Target]] = {
        TargetKind.JOB: job_run.JobRun(),
        TargetKind.MARKED: marked.MarkedMessage(),
        TargetKind.UNMARKED: unmarked.Message(),
        TargetKind.CALL: call.HttpCall(),
        TargetKind.SWEEP: sweep.Sweeping(),
        TargetKind.ROWS: fanning.Fanning(),
    }
    acts: ClassVar[Mapping[str, answers.Act]] = {
        **answers.ACTS,
        names.RUN_ITEM: asking.run_item,
        names.LOOK_UP: asking.accept_look_up,
    }
    receivers: ClassVar[Mapping[type, Receiver]] = {
        effects.Verify: obstacles.receive_verdict,
        effects.CheckSignatures: requesters.receive,
        effects.RepairCronJob: cut_over.note_repair,
        effects.Inspect: records.receive_list,
        effects.Diagnose: start.receive_warning,
        effects.StageJob: staging.receive_stage,
        effects.Release: staging.receive_release,
        effects.DeletePod: staging.receive_deletion,
        effects.ReadMark: marked.receive,
        effects.Rejoin: call.recover,
        Sent: call.receive_sent,
        Sweep: sweep.receive,
        Survey: surveys.receive,
        FanOut: fanning.receive,
        LookUp: asking.receive_lookup,
        AwaitEnd: awaited.receive,
        CheckRun: awaited.receive,
        WatchQueue: consumption.receive,
    }

    def target_of_run(self, view: View, run: Run) -> Target:
        """Where an active run went, whatever the action has become since."""
        if run.job_name:
            return self.targets[TargetKind.JOB]
        if run.rows:
            return self.targets[TargetKind.ROWS]
        if run.awaited:
            return _AWAITED
        return self.targets[
            TargetKind.SWEEP if view.definition.owner.kind is Kind.RECONCILER else TargetKind.CALL
        ]


ALL_RULES = Rules()


@cache
def _without(*unused: str) -> Rules:
    lists = ((each.name, getattr(ALL_RULES, each.name)) for each in fields(Rules))
    return Rules(
        **{name: tuple(r for r in rules if not r.__module__.startswith(unused)) for name, rules in lists}
    )


def rules_for(state: State, seen: Snapshot) -> Rules:
    if state.asked_about is not seen.definition:
        state.asked_about = seen.definition
        state.unused = tuple(place for place, is_used in FEATURES_BY_EDIT if not is_used(state, seen))
    return _without(*state.unused, *[place for place, is_used in FEATURES if not is_used(state, seen)])
