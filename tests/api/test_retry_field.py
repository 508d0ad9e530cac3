"""The API server and the models refuse a `retry` that cannot work, in the same words."""

import pytest
from pydantic import ValidationError

from basalt.api.schedule import ScheduleSpec
from basalt.sandbox.client import ApiError

CALL = {"http": {"url": "http://a"}}
QUEUE = {"name": "q", "url": "redis://r"}
ABOVE = "delay (by default 1m) is above maxDelay (by default 1h); lower delay, or raise maxDelay"
NOT_AWAITED = "retry sees no failure of a queue whose result is not awaited; set queue.awaitResult"
CASES = [
    ({}, CALL, None),
    ({"delay": "1h"}, CALL, None),
    ({"delay": "500ms", "maxDelay": "0.5s"}, CALL, None),
    ({"delay": "36h", "maxDelay": "1d12h"}, CALL, None),
    ({"delay": "2h", "maxDelay": "0.5d"}, CALL, None),
    ({"delay": "1h0m1s"}, CALL, ABOVE),
    ({"maxDelay": "30s"}, CALL, ABOVE),
    ({"delay": "10m", "maxDelay": "5m"}, CALL, ABOVE),
    ({"delay": "2d", "maxDelay": "1d23.5h"}, CALL, ABOVE),
    ({"delay": "0s"}, CALL, "write a duration above zero"),
    ({"attempts": 0}, CALL, "greater than or equal to 1"),
    ({"attempts": 101}, CALL, "less than or equal to 100"),
    ({}, {"queue": QUEUE}, NOT_AWAITED),
    ({}, {"queue": QUEUE | {"driver": "bullmq", "task": "t", "awaitResult": True}}, None),
]


def test_the_server_and_the_models_give_the_same_verdict(cluster, namespace):
    path = f"/apis/basalt.dev/v1/namespaces/{namespace}/schedules"
    for number, (retry, action, words) in enumerate(CASES):
        spec = {"every": "day", "suspend": True, "retry": {"attempts": 3, **retry}, **action}
        body = {"apiVersion": "basalt.dev/v1", "kind": "Schedule", "metadata": {"name": f"s{number}"}}
        if words is None:
            ScheduleSpec.model_validate(spec)
            cluster.create(path, body | {"spec": spec}, dryRun="All")
            continue
        with pytest.raises(ValidationError) as offline:
            ScheduleSpec.model_validate(spec)
        with pytest.raises(ApiError) as online:
            cluster.create(path, body | {"spec": spec}, dryRun="All")
        assert words in str(offline.value), spec
        assert words in str(online.value), spec
