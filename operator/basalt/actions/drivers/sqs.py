"""The `sqs` driver: at least once, and on a FIFO queue once within SQS's five minutes."""

import json
import re
import time
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from basalt.actions.base_launcher import BaseLauncher
from basalt.actions.message import address, plain_message, queue_of, refused
from basalt.api.actions.action import Action
from basalt.api.actions.queue import Queue
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.actions.url_parameters import BadUrl
from basalt.api.drivers import sqs
from basalt.api.reasons import Problem, Reason
from basalt.api.secret import SecretKey
from basalt.core.identity import Owner, is_shared, item_key, prefix_of
from basalt.core.launch import Accepted, Launch, Receipt, Refused
from basalt.egress import Destination, Refusal
from basalt.egress.aws import AwsKeys, signer
from basalt.egress.refusal import unavailable

TIMEOUT = 5.0
MAX_REPLY = 256 * 1024
MAX_BATCH_BYTES = 256 * 1024

_KNOWN_ERRORS = re.compile(
    r"QueueDoesNotExist|NonExistentQueue|AccessDenied|InvalidClientTokenId|SignatureDoesNotMatch|ExpiredToken"
    r"|InvalidSignature|UnrecognizedClient|InvalidSecurity|InvalidAddress|RequestThrottled|Throttling"
    r"|BatchRequestTooLong|InvalidMessageContents|InvalidParameterValue|MissingParameter|InternalError"
    r"|Kms(?:AccessDenied|Disabled|InvalidState|NotFound|Throttled)"
)
"""The only words of a reply that are repeated."""

_STALE_KEYS = re.compile(r"ExpiredToken|InvalidClientTokenId|UnrecognizedClient|AccessDenied")


@dataclass(frozen=True, slots=True)
class SqsQueue:
    """A queue's URL or a bare endpoint, with what its requests are signed by."""

    target: Destination
    region: str | None = None
    keys: AwsKeys | None = None


class Sqs(BaseLauncher):
    """Celery on SQS has its own `_traits`, `_name`, `_body` and `_destination`."""

    batch = 10
    parallel = 16
    _traits = sqs.Sqs()

    def route(self, owner: Owner, action: Action) -> Hashable:
        queue = queue_of(action)
        options = queue.options or NO_OPTIONS
        return (
            *address(owner, queue),
            self._name(queue),
            options.region,
            options.credentials_from,
            queue.identity,
        )

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        if queue_of(launches[0].action).identity is None:
            return await self._launch(launches)
        # A batch is signed as one, but each object in it must have the right to those keys.
        refusals = [await self._refusal(each) for each in launches]
        admitted = [each for each, refusal in zip(launches, refusals, strict=True) if refusal is None]
        sent = iter(await self._launch(admitted) if admitted else ())
        return [refusal or next(sent) for refusal in refusals]

    async def _refusal(self, launch: Launch) -> Refused | None:
        try:
            await self._egress.identities.admit(launch.owner, queue_of(launch.action))
        except Refusal as refusal:
            return Refused(refusal.problem)
        return None

    async def _launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        receipts: list[Receipt] = []
        owner, queue = launches[0].owner, queue_of(launches[0].action)
        try:
            account = await self._account(owner, launches[0].action)
            if queue.identity:
                account = replace(account, keys=await self._egress.keys(owner, queue, account.target))
            url = str(account.target.url).rstrip("/")
            if account.target.url.path == "/":
                name = self._name(queue)
                url = str((await self._call(account, "GetQueueUrl", {"QueueName": name})).get("QueueUrl"))
            fired_at = time.time()
            for entries in _batches([self._entry(launch, fired_at) for launch in launches]):
                receipts += await self._send(account, url, entries)
        except Refusal as refusal:
            receipts += [Refused(refusal.problem)] * (len(launches) - len(receipts))
        if queue.identity and any(map(_blames_the_keys, receipts)):
            await self._egress.identities.doubt(owner, queue)
        return receipts

    async def check(self, owner: Owner, action: Action) -> None:
        if fault := self._traits.why_refused(queue_of(action)):
            raise Refusal(Problem(Reason.INVALID_DEFINITION, fault))
        await self._egress.check(owner, queue_of(action), (await self._account(owner, action)).target)

    def _name(self, queue: Queue) -> str:
        return queue.name

    def _body(self, launch: Launch, fired_at: float) -> str:
        # JSON may hold these two characters as they are, but an SQS message may not.
        text = plain_message(launch, fired_at).decode()
        return text.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")

    async def _destination(self, namespace: str, queue: Queue) -> SqsQueue:
        target = await self._egress.target(namespace, queue.url, queue.url_from, ca_from=queue.ca_from)
        try:
            self._traits.check_url(queue, str(target.url))
        except BadUrl as fault:
            raise target.unusable(str(fault)) from None
        return SqsQueue(target)

    async def _account(self, owner: Owner, action: Action) -> SqsQueue:
        """The destination, with the region and the credentials that the options give."""
        queue, namespace = queue_of(action), owner.namespace
        found, options = await self._destination(namespace, queue), queue.options or NO_OPTIONS
        target, keys = found.target, found.keys
        if secret := options.credentials_from:
            names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
            if (await self._egress.secrets.data(namespace, secret.name)).get("AWS_SESSION_TOKEN"):
                names.append("AWS_SESSION_TOKEN")
            sources = tuple(SecretKey(name=secret.name, key=key) for key in names)
            keys = AwsKeys(*[await self._egress.header(namespace, source) for source in sources])
            target = replace(target, header_sources=sources)
        await signer()  # A check loads it, so that the first slot need not.
        return SqsQueue(target, options.region or found.region or sqs.region_of(target.host), keys)

    def _entry(self, launch: Launch, fired_at: float) -> dict[str, str]:
        return {"MessageBody": self._body(launch, fired_at), **ids_of(launch)}

    async def _send(self, account: SqsQueue, url: str, entries: list[dict[str, str]]) -> list[Receipt]:
        try:
            reply = await self._call(account, "SendMessageBatch", {"QueueUrl": url, "Entries": entries})
            now = time.time()
            receipts: dict[str, Receipt] = {sent["Id"]: Accepted(now) for sent in reply.get("Successful", ())}
            for failed in reply.get("Failed", ()):
                status = 400 if failed.get("SenderFault") else 500
                receipts[failed["Id"]] = Refused(_problem(account.target, status, str(failed.get("Code"))))
            return [receipts[entry["Id"]] for entry in entries]
        except Refusal as refusal:
            return [refused(refusal)] * len(entries)
        except (AttributeError, KeyError, TypeError) as error:
            return [refused(unavailable(account.target.label, error, maybe_sent=True))] * len(entries)

    async def _call(self, account: SqsQueue, operation: str, request: dict[str, Any]) -> dict[str, Any]:
        assert account.keys and account.region
        target, data = account.target, orjson.dumps(request)
        endpoint = Destination(target.namespace, target.url.origin(), target.source, target.ca)
        headers = {
            "Content-Type": "application/x-amz-json-1.0",
            "X-Amz-Target": f"AmazonSQS.{operation}",
        }
        signed = (await signer()).headers(
            account.keys, "sqs", account.region, f"{endpoint.url}/", headers, data
        )
        reply = await self._egress.request(
            "POST",
            endpoint,
            timeout=TIMEOUT,
            limit=MAX_REPLY,
            headers=signed,
            body=data,
            permit=self._permit,
        )
        if reply.status != 200:
            self._egress.distrust(target)
            problem = _problem(target, reply.status, reply.body.decode(errors="replace"))
            raise Refusal(problem, maybe_sent=reply.status >= 500)
        try:
            return dict(orjson.loads(reply.body))
        except (TypeError, ValueError) as error:
            raise unavailable(target.label, error, maybe_sent=True) from None


def ids_of(launch: Launch) -> dict[str, str]:
    """What a message has beside its body."""
    queue, ids = queue_of(launch.action), {}
    group, uid = (queue.options or NO_OPTIONS).message_group_id, launch.owner.uid
    if is_shared(launch.owner, launch.run_id):
        uid = prefix_of(launch.run_id)  # A high-throughput queue finds repeats only within a group.
    if queue.name.endswith(".fifo"):
        ids["MessageDeduplicationId"] = launch.run_id
        # An item has its own group, so that one which keeps failing holds up no other.
        group = group or (f"{uid}-{item_key(launch.item)}" if launch.item else uid)
        group = launch.run_id if launch.items and group == uid else group
    if group:
        ids["MessageGroupId"] = group
    return ids


def rendered(launch: Launch, fired_at: float) -> dict[str, object]:
    body = json.loads(plain_message(launch, fired_at))
    return {"queue": queue_of(launch.action).name, **ids_of(launch), "body": body}


def _batches(entries: Sequence[dict[str, str]]) -> Iterator[list[dict[str, str]]]:
    """Number the entries, and cut them into batches whose bodies together are within SQS's limit."""
    batch: list[dict[str, str]] = []
    size = 0
    for entry in entries:
        length = len(entry["MessageBody"].encode())
        if batch and size + length > MAX_BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append({"Id": str(len(batch)), **entry})
        size += length
    yield batch


def _blames_the_keys(receipt: Receipt) -> bool:
    return isinstance(receipt, Refused) and bool(_STALE_KEYS.search(receipt.problem.message))


def _problem(target: Destination, status: int, text: str) -> Problem:
    known = _KNOWN_ERRORS.search(text)
    code = f" ({known[0]})" if known else ""
    is_outage = status >= 500 or status == 429 or "Throttl" in code
    reason = Reason.BACKEND_UNAVAILABLE if is_outage else Reason.LAUNCH_REFUSED
    return Problem(reason, f"SQS at {target.label} answered {status}{code}")


launcher = Sqs
