"""What the API server's refusals of a Job mean."""

import pytest

from basalt.actions.job import JobLauncher
from basalt.actions.job_manifest import manifest
from basalt.api.reasons import Reason
from basalt.cluster.client import ApiError
from basalt.core.launch import Accepted, Failed, Refused
from rig.launches import launch_of

TEMPLATE = {"spec": {"template": {"spec": {"containers": [{"name": "main"}]}}}}
EXISTS = ApiError(409, "already exists", reason="AlreadyExists")


class Replies:
    def __init__(self, *replies):
        self._replies = list(replies)

    async def request(self, *_):
        if isinstance(reply := self._replies.pop(0), ApiError):
            raise reply
        return reply


async def receipt(launch, *replies):
    return await JobLauncher(Replies(*replies), lambda: True, lambda _: None).create(launch)


async def test_a_conflict_over_a_quota_is_tried_again():
    conflict = ApiError(409, 'Operation cannot be fulfilled on resourcequotas "q"', reason="Conflict")
    refused = await receipt(launch_of({"jobTemplate": TEMPLATE}), conflict)

    assert (type(refused), refused.maybe_sent) == (Refused, False)
    assert (refused.problem.reason, "resourcequotas" in refused.problem.message) == (
        Reason.BACKEND_UNAVAILABLE,
        True,
    )


@pytest.mark.parametrize(("labelled", "expected"), [(True, Accepted), (False, Failed)])
async def test_a_job_that_has_the_name_ends_the_tries_even_if_it_has_lost_its_label(labelled, expected):
    launch = launch_of({"jobTemplate": TEMPLATE})
    job = manifest(launch, 0)
    job["metadata"] |= {
        "uid": "a",
        "creationTimestamp": "2027-01-01T00:00:00Z",
        **({} if labelled else {"labels": {}}),
    }

    assert isinstance(await receipt(launch, EXISTS, job), expected)
