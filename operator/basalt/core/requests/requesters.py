"""Who made a request, and why. Every request leaves a log line and an Event, with or without a name.

A signature is used once, and only for the value that it names. `ledger.signatures` remembers those that have
been seen, so a later request with bare kubectl is never put down to the last person.
"""

from dataclasses import dataclass

from basalt.api import names
from basalt.api.signatures import RESUMED, Signature
from basalt.api.status.run import Requester
from basalt.core.annotations import Annotation
from basalt.core.effects import CheckSignatures, Requested
from basalt.core.identity import digest
from basalt.core.state import Memory, Snapshot, State
from basalt.core.turn import Turn, View

PATIENCE = 2
"""How long a signed request waits to learn whether the admission policy is in force."""


@dataclass(slots=True)
class PolicyCheck(Memory):
    about: CheckSignatures | None = None
    asked_at: float = 0
    in_force: bool | None = None


def is_used(state: State, seen: Snapshot) -> bool:
    return bool(seen.definition.requests or state.ledger.signatures or state.ledger.pause)


def _unused(view: View) -> dict[str, Signature]:
    """Admission does not check what an object is created with, so a new object's signatures never count."""
    requests, seen = view.definition.requests, view.ledger.signatures or {}
    present = requests.signatures.items() if requests and not view.state.new else ()
    return {key: each for key, each in present if seen.get(key) != digest(str(each))}


def awaits_policy(turn: Turn) -> bool:
    """Without the policy anyone can write any name, so it is tried out for each new signature."""
    if not (unused := _unused(turn)):
        return False
    check, question = turn.memory[PolicyCheck], CheckSignatures(digest(*map(str, unused.values())))
    if check.about != question:
        check.about, check.asked_at, check.in_force = question, turn.now, None
    if check.in_force is None and turn.wait_until(check.asked_at + PATIENCE):
        turn.ask(question)
        return True
    return False


def receive(turn: Turn, question: CheckSignatures, refusal: str | None) -> None:
    if (check := turn.memory[PolicyCheck]).about == question:
        check.in_force = refusal is not None


def _requester(view: View, signature: Signature | None, request: Annotation | None) -> Requester:
    if signature and signature.user:
        doubt = "" if view.memory[PolicyCheck].in_force else " (unverified)"
        return Requester(signature.user + doubt, signature.reason or None)
    managers = [each for each in request.managers if each != names.FIELD_MANAGER] if request else ()
    return Requester(manager=", ".join(managers)[:128] or None)


def report(turn: Turn, key: str, request: Annotation) -> Requester:
    """Tell of a request that is about to be followed or refused, and say who made it."""
    signature = _unused(turn).get(key)
    who = _requester(turn, signature if signature and signature.request == request.value else None, request)
    turn.effects.append(Requested.of(names.RUN_NOW if key == names.RUN_CLAIMED else key, who))
    return who


def _report_pauses(turn: Turn) -> None:
    """A pause may have come and gone unseen. Its signatures still tell of it."""
    requests, unused = turn.definition.requests, _unused(turn)
    pause = requests.pause if requests else None
    now = digest(pause.value) if pause else None
    changed, turn.ledger.pause = now != turn.ledger.pause, now
    # Status that an earlier release wrote does not have the pause that was in force then.
    if turn.state.new or (turn.state.resuming and pause and turn.status.suspended):
        changed = False
    who = None
    for _, key in sorted((unused[key].at, key) for key in unused.keys() & {names.PAUSED, RESUMED}):
        turn.effects.append(Requested.of(key, signer := _requester(turn, unused[key], None)))
        explains_it = unused[key].request == pause.value if pause else key == RESUMED
        who = signer if explains_it else None
    if changed and who is None:
        who = _requester(turn, None, pause)
        turn.effects.append(Requested.of(names.PAUSED if pause else RESUMED, who))
    if who or pause is None:
        turn.status.paused_by = who.in_words if who and pause else None


def finish(turn: Turn) -> None:
    """Use every signature up, except that of a backfill which waits for the one before it."""
    _report_pauses(turn)
    requests, asked, begun = turn.definition.requests, turn.definition.backfill, turn.status.backfill
    seen = {key: digest(str(each)) for key, each in requests.signatures.items()} if requests else {}
    waiting = _unused(turn).get(names.BACKFILL)
    if waiting and asked and waiting.request == asked.value and not (begun and begun.request == asked.value):
        del seen[names.BACKFILL]
    turn.ledger.signatures = seen or None
