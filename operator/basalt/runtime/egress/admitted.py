"""Which objects have had their identity checked by admission. No other gets a token.

The chart's policy admits a spec that names a ServiceAccount only from an author who may create tokens for it.
The operator cannot see who wrote a spec, so it needs two proofs.

1. The policy is in force. A dry run shows that, and its refusal says since when. The dry run must have begun
   after the spec was seen, or the policy might have been removed in between.
2. The spec was written since then. Either the object was created later, or this replica saw the edit come
   later, or the object has the approval annotation. The policy guards that annotation like the spec, and
   nobody could know its value before the policy existed.

Status and `managedFields` prove nothing, as an author could have forged them while there was no policy.
"""

import asyncio
import math
import re
import time
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from basalt.api.identity import APPROVED, PROBE
from basalt.api.instant import instant
from basalt.api.reasons import Problem, Reason
from basalt.cluster.client import JSON_PATCH, MERGE_PATCH, Api, ApiError
from basalt.cluster.store import Body
from basalt.cluster.writes import path_of
from basalt.core.definition import Definition, Plan
from basalt.core.identity import Owner
from basalt.egress import Refusal
from basalt.egress.identities import WithIdentity

TAKES_EFFECT = 2
"""The API server loads a new policy within a second, and its timestamps are cut to whole seconds."""
CLOCK_TOLERANCE = 5
RECHECK = 5
"""For how long the lack of the policy is believed."""
KEPT = 1800
"""How long a deleted object is remembered. Its hook may still be resolving its incident."""

_IN_FORCE = re.compile(
    r'\S+ "[-a-z0-9.]+" is forbidden: '
    r"ValidatingAdmissionPolicy '[^']+' with binding '[^']+' denied request: "
    r"identities have been checked since (?P<since>\S+) by (?P<uid>[-0-9a-f]+)"
)
"""It spans the whole refusal, because other refusals quote what an author wrote."""
_NO_POLICY = Problem(
    Reason.IDENTITY_UNUSABLE,
    "no admission policy checks who may use an identity in this namespace; "
    "install the chart with admissionPolicy.enabled=true and identity.enabled=true",
)
_REPLACED = Problem(Reason.BACKEND_UNAVAILABLE, "the spec has changed since this launch was made")


@dataclass(frozen=True, slots=True)
class _Binding:
    uid: str
    since: float


@dataclass(frozen=True, slots=True)
class _Finding:
    """What a dry run showed of a namespace."""

    began: float
    binding: _Binding | None


@dataclass(slots=True, eq=False)
class Subject:
    """An object that has an identity, or lately had one."""

    owner: Owner
    created: float
    generation: int = 0
    specs: tuple[WithIdentity, ...] = ()
    seen_at: float = 0
    """When this generation was first seen, on the monotonic clock."""
    edited_after: float = -math.inf
    approval: str | None = None
    gone_at: float | None = None
    admitted_by: _Binding | None = None
    admitted: WeakValueDictionary[int, WithIdentity] = field(default_factory=WeakValueDictionary)
    """By `id`. A launch keeps its spec here for as long as it is under way, even through an edit."""

    def was_created_under(self, binding: _Binding) -> bool:
        return self.created >= binding.since + TAKES_EFFECT

    def was_checked_by(self, binding: _Binding) -> bool:
        was_edited = self.edited_after >= binding.since + TAKES_EFFECT + CLOCK_TOLERANCE
        return self.was_created_under(binding) or was_edited or self.approval == binding.uid


def _with_identity(plan: Plan) -> Iterator[WithIdentity]:
    for action in (plan.action, *(action for _, action in plan.hooks)):
        if action and (spec := action.http or action.queue) and spec.identity:
            yield spec
    if plan.find and (source := plan.find.http or plan.find.postgres) and source.identity:
        yield source


class Admitted:
    def __init__(self, api: Api, current_at: Callable[[Owner], float]) -> None:
        """`current_at` gives the moment, on the monotonic clock, up to which the cache has every change."""
        self._api, self._current_at = api, current_at
        self._subjects: dict[str, Subject] = {}
        self._findings: dict[str, _Finding] = {}
        self._probes: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._silent: dict[str, tuple[float, Problem]] = {}
        """By uid, when a dry run on the object last showed nothing, and why."""

    def see(self, definition: Definition, metadata: Body, edited: bool) -> None:
        """Take a version of an object. `edited` says that the cache had an earlier generation until now."""
        owner, specs = definition.owner, tuple(_with_identity(definition.plan))
        if (subject := self._subjects.get(owner.uid)) is None:
            if not specs:
                return
            subject = self._subjects[owner.uid] = Subject(owner, definition.created)
        now = time.monotonic()
        if subject.generation != definition.generation:
            subject.generation, subject.seen_at = definition.generation, now
        if edited:
            subject.edited_after = max(subject.edited_after, time.time() - now + self._current_at(owner))
        subject.specs, subject.gone_at = specs, None
        subject.approval = metadata.get("annotations", {}).get(APPROVED)

    def present(self, existing: Container[str]) -> list[Subject]:
        """The objects that have an identity now. This also forgets those that have long had none."""
        now = time.monotonic()
        for uid, subject in list(self._subjects.items()):
            if not (subject.specs and uid in existing):
                subject.gone_at = subject.gone_at or now
                if now > subject.gone_at + KEPT:
                    del self._subjects[uid]
        namespaces = {subject.owner.namespace for subject in self._subjects.values()}
        self._findings = {name: each for name, each in self._findings.items() if name in namespaces}
        self._silent = {uid: each for uid, each in self._silent.items() if now < each[0] + RECHECK}
        return [subject for subject in self._subjects.values() if subject.gone_at is None]

    async def admit(self, owner: Owner, spec: WithIdentity) -> None:
        """Raises Refusal. It makes no request for a spec that it has passed before."""
        subject, found = self._subjects.get(owner.uid), self._findings.get(owner.namespace)
        if subject is None:
            raise Refusal(_REPLACED)
        if found and found.binding and found.binding == subject.admitted_by and id(spec) in subject.admitted:
            return
        generation = subject.generation
        if spec not in subject.specs:
            raise Refusal(_REPLACED)
        binding = await self.binding(subject, subject.seen_at)
        if subject.generation != generation:
            raise Refusal(_REPLACED)
        if not subject.was_checked_by(binding):
            raise Refusal(_too_old(owner, binding))
        if subject.admitted_by != binding:
            subject.admitted_by = binding
            subject.admitted.clear()
        subject.admitted[id(spec)] = spec
        await self.record(subject)

    async def binding(self, subject: Subject, since: float) -> _Binding:
        """What a dry run that began after `since` shows. One serves a whole namespace. Raises Refusal."""
        owner = subject.owner
        async with self._probes.setdefault(owner.namespace, asyncio.Lock()):
            found, now = self._findings.get(owner.namespace), time.monotonic()
            if not found or found.began < since or (not found.binding and now > found.began + RECHECK):
                found = self._findings[owner.namespace] = _Finding(now, await self._probe(owner))
        if found.binding is None:
            raise Refusal(_NO_POLICY)
        return found.binding

    async def record(self, subject: Subject) -> None:
        """Write the approval where only this replica's memory is proof, so that a restart loses nothing."""
        binding = subject.admitted_by
        if binding and subject.approval != binding.uid and not subject.was_created_under(binding):
            patch = {"metadata": {"uid": subject.owner.uid, "annotations": {APPROVED: binding.uid}}}
            with suppress(ApiError):  # The next round tries again.
                await self._api.request("PATCH", path_of(subject.owner), patch, media_type=MERGE_PATCH)

    async def _probe(self, owner: Owner) -> _Binding | None:
        failed_at, problem = self._silent.get(owner.uid, (-math.inf, _NO_POLICY))
        if time.monotonic() < failed_at + RECHECK:
            raise Refusal(problem)
        # The other annotations are left out, since they may be at the limit of their size.
        patch = [{"op": "add", "path": "/metadata/annotations", "value": {PROBE: ""}}]
        try:
            await self._api.request("PATCH", path_of(owner), patch, {"dryRun": "All"}, JSON_PATCH)
        except ApiError as error:
            if error.status == 403 and (said := _IN_FORCE.fullmatch(str(error))):
                return _Binding(said["uid"], instant(said["since"]))
            is_lasting = error.status in (400, 403, 422)
            reason = Reason.IDENTITY_UNUSABLE if is_lasting else Reason.BACKEND_UNAVAILABLE
            problem = Problem(reason, f"cannot try out the admission policy for identities: {error}")
            self._silent[owner.uid] = time.monotonic(), problem
            raise Refusal(problem) from None
        return None


def _too_old(owner: Owner, binding: _Binding) -> Problem:
    return Problem(
        Reason.IDENTITY_UNUSABLE,
        "this spec may be older than the admission policy; review it, then run: kubectl annotate --overwrite "
        f"-n {owner.namespace} {owner.kind.lower()}/{owner.name} {APPROVED}={binding.uid}",
    )
