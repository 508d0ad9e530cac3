"""The `jobTemplate` action. The Job's name follows from the run, so the API server refuses a second one."""

import re
import time
from collections.abc import Callable, Hashable, Sequence

from basalt.actions.job_manifest import manifest
from basalt.actions.launcher import Launcher
from basalt.api import names
from basalt.api.actions.action import Action
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Trigger
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import JOBS
from basalt.core.effects import StageJob
from basalt.core.herds import why_job_is_unfit
from basalt.core.identity import Owner, job_name, request_id
from basalt.core.launch import Accepted, Failed, Launch, Origin, Receipt, Refused
from basalt.core.workloads.jobs import read_job
from basalt.egress.refusal import NotPermitted, Permit

_STRICT = {"fieldValidation": "Strict"}
_INVALID = (400, 422)
_QUOTA = re.compile(r"is forbidden: (exceeded|status unknown for) quota: ")


def is_denied(error: ApiError) -> bool:
    """Whether the server would refuse the same request again. A quota that is used up has room later."""
    return error.status in _INVALID or (error.status == 403 and not _QUOTA.search(str(error)))


def _refusal(error: ApiError) -> Refused:
    if error.status in _INVALID:
        return Refused(Problem(Reason.INVALID_TEMPLATE, f"jobTemplate: {error}"))
    # A conflict comes from a quota that another request updated at the same moment.
    busy = error.status in (0, 409, 429) or error.status >= 500
    return Refused(
        Problem(Reason.BACKEND_UNAVAILABLE if busy else Reason.LAUNCH_REFUSED, str(error)), error.maybe_sent
    )


class JobLauncher(Launcher):
    batch = 1
    parallel = 32

    def __init__(
        self,
        api: Api,
        permit: Permit,
        observe: Callable[[Json], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        """`observe` is shown each Job before its receipt is given, so the rules never wait for a watch."""
        self._api, self._permit, self._observe, self._clock = api, permit, observe, clock

    def route(self, owner: Owner, action: Action) -> Hashable:
        return None

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        return [await self.create(launch) for launch in launches]

    async def create(self, launch: Launch, stage: StageJob | None = None) -> Receipt:
        if not self._permit():
            return Refused(NotPermitted().problem)
        job, namespace = manifest(launch, self._clock(), stage), launch.owner.namespace
        name = job_name(launch.owner, launch.run_id)
        try:
            self._observe(await self._api.request("POST", JOBS.path(namespace), job, _STRICT))
            return Accepted(self._clock(), job_name=name)
        except ApiError as error:
            if error.reason != "AlreadyExists":
                return _refusal(error)
        try:
            self._observe(existing := await self._api.request("GET", JOBS.path(namespace, name)))
        except ApiError as error:
            return Refused(_refusal(error).problem, maybe_sent=True)
        found = read_job(existing)
        if found is None or found.run_id != launch.run_id:
            return Failed(
                Problem(Reason.JOB_DELETED, f"Job {name} exists, but has lost the label {names.OWNER}")
            )
        if found.gone and found.staged:
            return Refused(Problem(Reason.LAUNCH_REFUSED, f"the staged Job {name} is still being deleted"))
        return Accepted(self._clock(), repeat=True, job_name=name)

    async def _dry_run(self, namespace: str, job: Json) -> Json:
        return await self._api.request("POST", JOBS.path(namespace), job, {**_STRICT, "dryRun": "All"})

    async def why_not_staged(self, stage: StageJob) -> str | None:
        """Judge the Job as admission would leave it, since a webhook can suspend it or give it a queue."""
        job = manifest(stage.launch, self._clock(), stage)
        return why_job_is_unfit(await self._dry_run(stage.launch.owner.namespace, job))

    async def verify(self, owner: Owner, action: Action) -> Problem | None:
        """A strict dry run. Raises `ApiError` if the server is too busy to say."""
        trial = Launch(owner, action, Origin.MANUAL, 0, request_id(owner, 0), Trigger.MANUAL, 0, "UTC")
        try:
            await self._dry_run(owner.namespace, manifest(trial, 0))
        except ApiError as error:
            if error.status in (0, 401, 429):
                raise
            return _refusal(error).problem if is_denied(error) else None
        return None
