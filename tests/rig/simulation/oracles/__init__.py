"""The seventh promise, as checks on what really happened in an observed history.

Each oracle yields the breaches that it finds, as a kind and the place. None asks the operator's rules. Where
a fault leaves the operator unable to know or to act, an oracle asks only what must hold all the same.
"""

from rig.simulation.oracles.facts import Facts
from rig.simulation.oracles.fates import every_slot_has_a_fate
from rig.simulation.oracles.followed import every_launch_is_followed
from rig.simulation.oracles.healthy import a_healthy_run_is_never_stopped
from rig.simulation.oracles.incidents import incidents_mirror_state
from rig.simulation.oracles.intervals import ticks_name_the_slot_before
from rig.simulation.oracles.late import late_slots_are_reported
from rig.simulation.oracles.limits import limits_count_what_is_running
from rig.simulation.oracles.making_up import making_up_costs_nothing_live
from rig.simulation.oracles.notices import no_notice_comes_early
from rig.simulation.oracles.requesters import requests_name_who_made_them
from rig.simulation.oracles.rounds import after_works_in_rounds
from rig.simulation.oracles.rows import rows_are_tried_and_counted_one_by_one
from rig.simulation.oracles.self_pauses import self_pauses_follow_their_rules
from rig.simulation.oracles.stopped import stopped_is_stopped
from rig.simulation.oracles.teams import teams_are_kept_apart
from rig.simulation.oracles.tries import tries_follow_their_rules
from rig.simulation.oracles.verdicts import green_means_done, no_verdict_without_a_view
from rig.simulation.oracles.waiting import waiting_is_visible

ORACLES = (
    every_slot_has_a_fate,
    stopped_is_stopped,
    making_up_costs_nothing_live,
    limits_count_what_is_running,
    a_healthy_run_is_never_stopped,
    every_launch_is_followed,
    incidents_mirror_state,
    no_notice_comes_early,
    waiting_is_visible,
    late_slots_are_reported,
    self_pauses_follow_their_rules,
    no_verdict_without_a_view,
    green_means_done,
    after_works_in_rounds,
    tries_follow_their_rules,
    rows_are_tried_and_counted_one_by_one,
    ticks_name_the_slot_before,
    teams_are_kept_apart,
    requests_name_who_made_them,
)


def breaches(play):
    """Each kind of breach, with the first place at which it was found."""
    facts, found = Facts(play), {}
    for oracle in ORACLES:
        for kind, place in oracle(facts):
            found.setdefault(kind, place)
    return found
