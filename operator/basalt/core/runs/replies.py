"""Handing each reply to the rule that asked."""

from collections.abc import Callable, Sequence
from typing import Any

from basalt.core.effects import UNANSWERED, Inspect, Reply
from basalt.core.launch import RUN_ORIGINS, Accepted, Failed, Launch, Refused
from basalt.core.notices import outbox
from basalt.core.runs import launching
from basalt.core.runs.target import ASK_AGAIN
from basalt.core.turn import Turn

Receiver = Callable[[Turn, Any, Any], float | None]
"""Takes a request and its answer. Returns how long the same request must wait, if it must."""
INSPECT_AGAIN = 1


def take_replies(turn: Turn, replies: Sequence[Reply]) -> None:
    state = turn.state
    for reply in replies:
        _receive(turn, reply)
    if state.asked:
        state.asked = {request: at for request, at in state.asked.items() if turn.wait_until(at)}


def _receive(turn: Turn, reply: Reply) -> None:
    request, answer, receivers = reply.request, reply.answer, turn.rules.receivers
    pause: float | None = None
    if isinstance(answer, Accepted | Refused | Failed):
        if isinstance(request, Launch) and request.origin not in RUN_ORIGINS:
            pause = outbox.receive(turn, request, answer)
        else:
            launching.receive(turn, getattr(request, "run_id", ""), answer)
            return
    elif answer is UNANSWERED:
        pause = INSPECT_AGAIN if isinstance(request, Inspect) else ASK_AGAIN
    elif receiver := receivers.get(type(answer)) or receivers.get(type(request)):
        pause = receiver(turn, request, answer)
    if pause is None:
        turn.forget(request)
    else:
        turn.state.asked[request] = turn.now + pause
