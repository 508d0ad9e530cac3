"""A `finishWithin` or a `pauseAfterFailures` that cannot work is refused everywhere, in the same words."""

import json

import pytest

from basalt.sandbox.client import ApiError
from rig.files import basalt

CALL = {"every": "day", "http": {"url": "http://a"}}
QUEUE = {"name": "q", "url": "redis://r", "driver": "bullmq", "task": "t"}
ROWS = {"forEach": {"http": {"url": "http://a"}}}
ABOVE = "spread is above finishWithin, so a slot may be late before it is due; lower spread"
SAY_WHICH = "finishWithin needs queue.awaitResult: true to wait for the worker, or false not to"
NOT_AWAITED = "pauseAfterFailures sees no failure of a queue that is not awaited; set queue.awaitResult"
BOTH = {"finishWithin": "4h", "pauseAfterFailures": 3}


def queued(**more):
    return {"every": "day", "queue": QUEUE | more}


CASES = [
    (CALL | BOTH, None),
    (CALL | {"finishWithin": "1d", "spread": "23h"}, None),
    (CALL | {"finishWithin": "30m", "spread": "1h"}, ABOVE),
    (CALL | {"finishWithin": "0s"}, "write a duration above zero"),
    (CALL | {"pauseAfterFailures": 0}, "spec.pauseAfterFailures"),
    (CALL | {"pauseAfterFailures": 1001}, "spec.pauseAfterFailures"),
    ({"once": "2090-01-01T00:00:00Z", "http": CALL["http"]} | BOTH, "means nothing with once"),
    (queued() | {"finishWithin": "4h"}, SAY_WHICH),
    (queued(awaitResult=False) | {"finishWithin": "4h"}, None),
    (queued(awaitResult=False) | BOTH, NOT_AWAITED),
    (queued(awaitResult=True) | BOTH, None),
    (queued() | BOTH | {"timeout": "1h"}, None),
    (queued() | BOTH | ROWS, None),
]


def schedule(spec):
    return {"apiVersion": "basalt.dev/v1", "kind": "Schedule", "metadata": {"name": "x"}, "spec": spec}


@pytest.mark.parametrize(("spec", "words"), CASES)
def test_validate_gives_the_verdict(spec, words):
    result = basalt("validate", stdin=json.dumps(schedule(spec)))
    assert result.exit_code == bool(words) and (words or "") in " ".join(result.output.split())


def test_the_api_server_gives_the_same_verdicts(cluster, namespace):
    path = f"/apis/basalt.dev/v1/namespaces/{namespace}/schedules"
    for spec, words in CASES:
        if words is None:
            cluster.create(path, schedule(spec), dryRun="All")
            continue
        with pytest.raises(ApiError) as refusal:
            cluster.create(path, schedule(spec), dryRun="All")
        assert words in str(refusal.value), spec
