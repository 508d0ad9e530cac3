"""Asking the operator for something with an annotation, and waiting for its answer in `status.requests`."""

import secrets
import time
from collections.abc import Callable, Iterable, Mapping

from basalt.api import requests, signatures
from basalt.api.duty import FORCE
from basalt.api.instant import stamp
from basalt.api.signatures import Signature
from basalt.api.status.summary import Answer
from basalt.cli.duty import standby
from basalt.cli.live import leader
from basalt.cli.live.bodies import status_of, title
from basalt.cli.live.connection import Cluster, CommandError
from basalt.cli.live.manual_runs import Request
from basalt.cli.output import warn
from basalt.cluster.client import Json
from basalt.core import annotations

Values = Mapping[str, str | None]


class Unanswered(Exception):
    """An earlier request is on the object, and a new value would take its place."""


def annotate(
    cluster: Cluster,
    body: Json,
    values_for: Callable[[Json], Values],
    reason: str,
    pickup: float = 0,
    manager: str = "",
) -> Json:
    """Write and sign what `values_for` makes of the object's latest version, and return the result.

    If `values_for` raises `Unanswered`, it is asked again for up to `pickup` seconds.
    """
    deadline = time.monotonic() + pickup
    while True:
        try:
            values = values_for(body)
        except Unanswered as earlier:
            if time.monotonic() > deadline:
                raise CommandError(f"no operator seems to be leading: {earlier}") from None
            time.sleep(0.3)
        else:
            # The operator dates a request by its field manager's last write, so each annotation has its own.
            key, value = next(iter(values.items()))
            signed = {
                **values,
                **_signature(cluster, key if value else signatures.RESUMED, value or "", reason),
            }
            if written := cluster.annotate(body, signed, manager or key.replace("/", "-")):
                if not manager:
                    _warn_of_appliers(body, values)
                return written
            if time.monotonic() > deadline + leader.LATE:
                raise CommandError(f"{title(body)} keeps changing, so nothing was asked for; try again")
        body = cluster.again(body)


def _signature(cluster: Cluster, key: str, value: str, reason: str) -> Values:
    if (user := cluster.user) is None:
        warn("the API server did not say who you are, so the request is recorded with no name or reason")
        return {}
    return {signatures.KEYS[key]: str(Signature(user, stamp(time.time()), reason, value))}


def _warn_of_appliers(body: Json, keys: Iterable[str]) -> None:
    for key in keys:
        if (before := annotations.read(body["metadata"], key)) and before.managers and not before.by_hand:
            warn(f"{key} was applied by {', '.join(before.managers)}, which may put its own value back")


def _answer(body: Json, key: str, value: str | None) -> Answer | None:
    answer = requests.answer_to(status_of(body), key)
    return answer if answer and value and answer.request == value[: requests.MAX_REQUEST + 1] else None


def accepted(body: Json, key: str, value: str) -> Answer | None:
    """The answer, once there is one. A refusal ends the command."""
    if (answer := _answer(body, key, value)) and answer.refused:
        raise CommandError(f"the operator refused: {answer.message.removeprefix(f'{key}: ')}")
    return answer


def ask(
    cluster: Cluster, body: Json, key: str, value_for: Callable[[Json], str], reason: str, pickup: int
) -> tuple[Json, Answer]:
    """The object as it was when it had the answer, and the answer. A refusal ends the command."""

    def values_for(latest: Json) -> Values:
        earlier = latest["metadata"].get("annotations", {}).get(key)
        if earlier and not _answer(latest, key, earlier):
            raise Unanswered(
                f"an earlier {key} on {name} has not been taken up, so nothing more was asked for"
            )
        return {key: value_for(latest)}

    name = title(body)
    asked = annotate(cluster, body, values_for, reason, pickup)
    value, deadline = asked["metadata"]["annotations"][key], time.monotonic() + pickup
    for body, _ in cluster.follow(asked):
        if answer := accepted(body, key, value):
            return body, answer
        if body["metadata"].get("annotations", {}).get(key) != value:
            raise CommandError(f"someone changed {key} on {name} before the operator had answered")
        if time.monotonic() > deadline:
            break
    raise CommandError(
        f"no operator seems to be leading: the request for {name} has not been taken up; "
        "it stays, and is followed once one leads"
    )


def token_for_a_run(body: Json, force: bool) -> str:
    """One that no earlier request has had. In a standby it ends the command, unless the run is forced."""
    if not force:
        standby.require_duty(body)
    return f"{FORCE * force}cli-{secrets.token_hex(8)}"


def with_token(
    what: str | Mapping[str, str], values: Mapping[str, str] | None = None, token: str | None = None
) -> tuple[str, str]:
    """A value that no earlier request has had, and its token."""
    token = token or f"cli-{secrets.token_hex(8)}"
    try:
        value = requests.write(what, token, values)
    except TypeError:
        raise CommandError("the request is not valid UTF-8") from None
    if len(value) > requests.MAX_REQUEST:
        raise CommandError(
            f"the request has {len(value):,} characters; the limit is {requests.MAX_REQUEST:,}"
        )
    return value, token


def ask_for_run(
    cluster: Cluster,
    body: Json,
    key: str,
    what: str | Mapping[str, str],
    reason: str,
    pickup: int,
    values: Mapping[str, str] | None = None,
    force: bool = False,
) -> Request:
    value, token = with_token(what, values, token_for_a_run(body, force))
    answered, _ = ask(cluster, body, key, lambda _: value, reason, pickup)
    return Request(title(body), token, answered, time.monotonic() + pickup)
