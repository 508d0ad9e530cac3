"""One turn of one object. The steps are here, and `rulebook` lists the rules of each.

`decide` takes one object's state, a snapshot of the cluster, the replies that have come and the time. It
updates the state's status in place, and returns what is to be done and when to call it again. It does no
I/O and reads no clock, so equal inputs give equal results.

Three ideas keep the promises through a crash at any point:

* A scheduled run is launched first and recorded afterwards. Its id follows from the slot, and the backend
  refuses a second launch under it. A new leader reads the backend to learn what status lacks.
* Anything whose id cannot follow from a slot (manual runs, backfills, notices, sweeps) is recorded first,
  and launched only once that write is known to have landed.
* Evidence is destroyed only after status holds what it proves.
"""

from collections.abc import Sequence

from basalt.core.effects import Reply
from basalt.core.rulebook import Gate, Rule, rules_for
from basalt.core.runs.replies import take_replies
from basalt.core.state import Snapshot, State
from basalt.core.status import summary
from basalt.core.turn import Turn


def decide(state: State, seen: Snapshot, replies: Sequence[Reply], now: float) -> Turn:
    rules = state.rules = rules_for(state, seen)
    for define in rules.define:
        define(state, seen, now)
    turn = Turn(state, seen, now)
    before = summary.fingerprint(turn)
    take_replies(turn, replies)
    is_defined = _passes(turn, rules.gather)
    if is_defined and _passes(turn, rules.observe):
        _apply(turn, rules.recover, rules.accept, rules.admit, rules.clean_up)
        state.finish_takeover()
        if turn.plan.target == turn.ledger.target:
            turn.prepared = turn.target.prepare(turn)
    _apply(turn, rules.publish, rules.sum_up if is_defined else ())
    turn.save(summary.urgency_since(turn, before))
    return turn


def _passes(turn: Turn, gates: Sequence[Gate]) -> bool:
    for gate in gates:  # noqa: SIM110, as a generator would cost a herd more
        if gate(turn):
            return False
    return True


def _apply(turn: Turn, *steps: Sequence[Rule]) -> None:
    for step in steps:
        for rule in step:
            if findings := rule(turn):
                for finding in findings:
                    finding.apply(turn)
