"""An HTTP call. Its run is active until the reply comes, and nothing proves it afterwards."""

from collections.abc import Mapping
from typing import ClassVar

from basalt.api.reasons import Outcome, Problem
from basalt.api.status.run import Run
from basalt.core.effects import Abandon, Rejoin
from basalt.core.launch import Accepted, Failed, Launch, Receipt, Sent
from basalt.core.runs import lifecycle
from basalt.core.runs.target import TIMED_OUT, Receiver, Target, call_unknown, timeout_at
from basalt.core.turn import Turn


def stop_waiting(turn: Turn, run: Run) -> None:
    turn.state.calls = tuple(each for each in turn.state.calls if each != run.run_id)


def abandon(turn: Turn, run: Run, problem: Problem) -> None:
    turn.effects.append(Abandon(run.run_id))
    stop_waiting(turn, run)
    lifecycle.end(turn, run, Outcome.FAILED, problem)


def _receive_sent(turn: Turn, request: Launch | Rejoin, sent: Sent) -> None:
    if run := lifecycle.end_launch(turn.state, request.run_id):
        turn.state.refusals = 0
        turn.state.calls += (run.run_id,)
        lifecycle.start(turn, run, sent.at)


def _recover(turn: Turn, request: Rejoin, _: None) -> None:
    """The replica that sent a call has gone. The receiver may still be working on it."""
    if (run := turn.active_run(request.run_id)) is None:
        return
    http = turn.plan.action.http if turn.plan.action else None
    # An edit may have changed the body, and one key never has two.
    if http and (http.attempts or 1) > 1 and turn.definition.generation == turn.state.inherited_generation:
        turn.effects.append(turn.launch_of(run, maybe_sent=True))
    else:
        stop_waiting(turn, run)
        call_unknown(turn, run, "the leader that made the call went before its reply came")


class HttpCall(Target):
    receivers: ClassVar[Mapping[type, Receiver]] = {Sent: _receive_sent, Rejoin: _recover}

    def follow(self, turn: Turn, run: Run) -> None:
        if not turn.wait_until(timeout_at(turn, run)):
            self.stop(turn, run, TIMED_OUT)
        elif run.run_id not in turn.state.calls:
            turn.state.calls += (run.run_id,)
            turn.effects.append(Rejoin(run.run_id))

    def finished(self, turn: Turn, run: Run, receipt: Receipt) -> None:
        stop_waiting(turn, run)
        if isinstance(receipt, Accepted):
            lifecycle.end(turn, run, Outcome.SUCCEEDED, at=receipt.at)
        elif isinstance(receipt, Failed):
            lifecycle.end(turn, run, Outcome.FAILED, receipt.problem)
        else:
            call_unknown(turn, run, receipt.problem.message)

    def stop(self, turn: Turn, run: Run, problem: Problem) -> None:
        abandon(turn, run, problem)
