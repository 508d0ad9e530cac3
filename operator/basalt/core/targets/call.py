"""An HTTP call. Its run is active until the reply comes, and nothing proves it afterwards."""

from basalt.api.reasons import Outcome, Problem
from basalt.api.status.run import Run
from basalt.core.effects import Abandon, Rejoin
from basalt.core.launch import Accepted, Failed, Launch, Receipt, Sent
from basalt.core.runs import lifecycle, obstacles
from basalt.core.runs.retry_policy import MAY_BE_RUNNING, unsafe_after
from basalt.core.runs.target import TIMED_OUT, Target, timeout_at
from basalt.core.runs.unlaunched import reply_lost
from basalt.core.turn import Turn


def receive_sent(turn: Turn, request: Launch | Rejoin, sent: Sent) -> None:
    if run := lifecycle.end_launch(turn.state, request.run_id):
        obstacles.forget_refusals(turn)
        lifecycle.attend(turn.state, run)
        lifecycle.start(turn, run, sent.at)


def recover(turn: Turn, request: Rejoin, _: None) -> None:
    """The replica that sent a call has gone. The receiver may still be working on it."""
    if (run := turn.active_run(request.run_id)) is None:
        return
    http = turn.plan.action.http if turn.plan.action else None
    # After an edit the body may differ, and a receiver must never get two bodies under one key.
    if http and (http.attempts or 1) > 1 and turn.definition.generation == turn.state.inherited_generation:
        turn.effects.append(turn.launch_of(run, maybe_sent=True))
    else:
        lifecycle.end(
            turn, run, Outcome.UNKNOWN, reply_lost("the leader that made the call went before its reply came")
        )


class HttpCall(Target):
    ends_with_its_leader = True
    leaves_a_trace = False

    def follow(self, turn: Turn, run: Run) -> None:
        if not turn.wait_until(timeout_at(turn, run)):
            self.stop(turn, run, TIMED_OUT)
        elif run.run_id not in turn.state.calls:
            lifecycle.attend(turn.state, run)
            turn.effects.append(Rejoin(run.run_id))

    def finished(self, turn: Turn, run: Run, receipt: Receipt) -> None:
        if isinstance(receipt, Accepted):
            lifecycle.end(turn, run, Outcome.SUCCEEDED, at=receipt.at)
        elif isinstance(receipt, Failed):
            lifecycle.end(turn, run, Outcome.FAILED, receipt.problem, unsafe=unsafe_after(receipt))
        else:
            lifecycle.end(turn, run, Outcome.UNKNOWN, reply_lost(receipt.problem.message))

    def stop(self, turn: Turn, run: Run, problem: Problem) -> None:
        turn.effects.append(Abandon(run.run_id))
        lifecycle.end(turn, run, Outcome.FAILED, problem, unsafe=MAY_BE_RUNNING)
