"""The `http` action: at least once, under an Idempotency-Key that every attempt shares."""

import asyncio
import json
import math
import random
import time
from collections.abc import Callable, Hashable, Sequence
from email.utils import mktime_tz, parsedate_tz

from multidict import CIMultiDict

from basalt.actions.base_launcher import BaseLauncher
from basalt.actions.bodies import Body, body_of
from basalt.actions.message import address, fault_of, shown_url, stand_in
from basalt.api.actions.action import Action
from basalt.api.actions.formats import RECEIVERS, Format
from basalt.api.actions.http import DEFAULT_ATTEMPTS, DEFAULT_TIMEOUT, Http
from basalt.api.hooks import Hook
from basalt.api.reasons import Problem, Reason
from basalt.core.identity import Owner
from basalt.core.launch import Accepted, Failed, Launch, Receipt, Refused
from basalt.egress import Destination, Refusal, Response
from basalt.egress.refusal import NotPermitted

FIRST_WAIT = 1.0
MAX_WAIT = 60.0
_GATEWAY_GAVE_UP = (504, 524)
"""A proxy stopped waiting, and the service behind it may still be at work."""


class HttpCall(BaseLauncher):
    batch = 1
    parallel = 256

    def route(self, owner: Owner, action: Action) -> Hashable:
        return address(owner, _http(action))

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        return [await self._call(launch) for launch in launches]

    async def check(self, owner: Owner, action: Action) -> None:
        target, _ = await self._egress.endpoint(owner.namespace, _http(action))
        await self._egress.check(owner, _http(action), target)
        if source := _http(action).key_from:
            await self._egress.secrets.text(owner.namespace, source)

    async def _body(self, launch: Launch, target: Destination) -> Body | None:
        """None if the URL turns out to be that of a receiver which the call is not for."""
        spec, key = _http(launch.action), ""
        is_notice = isinstance(launch.origin, Hook)
        chosen = spec.hook_format(str(target.url)) if is_notice else spec.format or Format.BASALT
        if launch.formats and chosen not in launch.formats:
            return None
        if launch.recovered and not launch.failure and chosen not in RECEIVERS:
            return None
        if spec.key_from:
            key = await self._egress.secrets.text(launch.owner.namespace, spec.key_from)
        elif chosen is Format.PAGERDUTY:
            raise Refusal(
                Problem(Reason.INVALID_DEFINITION, "PagerDuty needs its routing key; write keyFrom")
            )
        return body_of(launch, spec, chosen, key)

    async def _call(self, launch: Launch) -> Receipt:
        spec = _http(launch.action)
        timeout = spec.timeout or launch.timeout or DEFAULT_TIMEOUT
        attempt = waits = 0
        maybe_sent, busy_until = launch.maybe_sent, math.inf
        while True:
            attempt += 1
            wait = min(FIRST_WAIT * 2**waits, MAX_WAIT) * random.uniform(0.75, 1)
            waits = min(waits + 1, 10)
            try:
                target, headers = await self._egress.endpoint(launch.owner.namespace, spec)
                if (body := await self._body(launch, target)) is None:
                    return Accepted(time.time(), repeat=True)
                if spec.identity:
                    headers |= await self._egress.bearer(launch.owner, spec, target)
                if waits == 1 and launch.on_sent:
                    await self._announce(target, launch.on_sent)
            except Refusal as refusal:
                return (
                    _failed(refusal.problem.message, attempt, maybe_sent, passing=True)
                    if waits > 1
                    else Refused(refusal.problem)
                )
            try:
                reply = await self._request(launch, target, CIMultiDict(headers), body, timeout)
            except NotPermitted as refusal:
                return Refused(refusal.problem, maybe_sent or refusal.maybe_sent)
            except Refusal as refusal:
                fault, unanswered = refusal.problem.message, refusal.maybe_sent
                if refusal.problem.reason is not Reason.BACKEND_UNAVAILABLE:
                    sent = waits > 1 or unanswered or launch.on_sent
                    failed = _failed(fault, attempt, maybe_sent or unanswered, passing=True)
                    return failed if sent else Refused(refusal.problem)
            else:
                if 200 <= reply.status < 300:
                    return Accepted(time.time())
                if reply.status == 401 and spec.identity:
                    await self._egress.identities.doubt(launch.owner, spec)
                fault = f"{target.label} answered {reply.status}"
                unanswered = reply.status in _GATEWAY_GAVE_UP
                wait = max(wait, min(_retry_after(reply), MAX_WAIT))
                if reply.status < 400:
                    return _failed(f"{fault}, and redirects are not followed", attempt, maybe_sent)
                if reply.status == 409 and maybe_sent:
                    # The receiver is still working on an earlier attempt, which gets an attempt's time.
                    busy_until = min(busy_until, time.monotonic() + timeout)
                    if time.monotonic() >= busy_until:
                        return _failed(fault, attempt, maybe_sent)
                    attempt -= 1
                elif reply.status < 500 and reply.status not in (408, 429):
                    return _failed(fault, attempt, maybe_sent)
            maybe_sent |= unanswered
            if unanswered and spec.attempts is None:
                return _failed(
                    f"{fault}; it may still be running, so it is not repeated",
                    attempt,
                    maybe_sent,
                    passing=True,
                )
            if attempt >= (spec.attempts or DEFAULT_ATTEMPTS):
                return _failed(fault, attempt, maybe_sent, passing=True)
            await asyncio.sleep(wait)

    async def _announce(self, target: Destination, on_sent: Callable[[], None]) -> None:
        """Say that the call is going out, unless it would be refused before anything is sent."""
        if problem := await fault_of(self._resolve(target)):
            raise Refusal(problem)
        if not self._permit():
            raise NotPermitted
        on_sent()

    async def _resolve(self, target: Destination) -> None:
        await self._egress.resolve(target)

    async def _request(
        self, launch: Launch, target: Destination, headers: CIMultiDict[str], body: Body, timeout: float
    ) -> Response:
        _add_own_headers(headers, launch, body)
        method = _http(launch.action).method
        return await self._egress.request(
            method, target, timeout=timeout, limit=0, headers=headers, body=body.data, permit=self._permit
        )


def _add_own_headers(headers: CIMultiDict[str], launch: Launch, body: Body) -> None:
    headers["Idempotency-Key"] = launch.run_id
    if body.hangs_up:
        headers["Connection"] = "close"
    if body.tick:
        headers["Basalt-Tick"] = body.tick
    if body.data:
        headers.setdefault("Content-Type", "application/json")


def rendered(launch: Launch) -> dict[str, object]:
    """The request of a run, for `basalt render`."""
    spec = _http(launch.action)
    body, headers = body_of(launch, spec, spec.format or Format.BASALT, ""), CIMultiDict(spec.headers or {})
    headers.extend({name: stand_in(source) for name, source in (spec.headers_from or {}).items()})
    if who := spec.identity:
        token = f"<a token of ServiceAccount {who.service_account_name} for {who.audience}>"
        headers["Authorization"] = f"Bearer {token}"
    _add_own_headers(headers, launch, body)
    content = {"body": json.loads(body.data)} if body.data else {}
    return {"method": spec.method, "url": shown_url(spec), "headers": dict(headers), **content}


def _http(action: Action) -> Http:
    assert action.http is not None
    return action.http


def _failed(fault: str, attempts: int, unanswered: bool, passing: bool = False) -> Failed:
    message = f"{fault} (attempt {attempts})" if attempts > 1 else fault
    return Failed(Problem(Reason.HTTP_FAILED, message), passing, unanswered)


def _retry_after(reply: Response) -> float:
    """Seconds to wait, from a header that gives either those or a date."""
    value = reply.headers.get("Retry-After", "")
    try:
        date = parsedate_tz(value)
        return mktime_tz(date) - time.time() if date else int(value)
    except (OverflowError, ValueError):
        return 0
