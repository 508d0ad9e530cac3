"""`validate` says what a Schedule's `retry` comes to."""

import pytest

from rig.files import as_list, basalt, schedule

POD = {"template": {"spec": {"containers": [{"name": "m", "image": "i"}]}}}
BULL = {"name": "q", "url": "redis://r", "driver": "bullmq", "awaitResult": True}
ONE_CALL = {"http": {"url": "http://a", "attempts": 1}}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"jobTemplate": {"spec": POD}}, "7 Pods (backoffLimit is 6 by default) make up to 21 executions"),
        ({"jobTemplate": {"spec": {**POD, "backoffLimit": 1}}}, "up to 6 executions"),
        ({"jobTemplate": {"spec": {**POD, "backoffLimit": 0}}}, None),
        ({"http": {"url": "http://a"}}, "3 calls (http.attempts, by default) make up to 9 executions"),
        (ONE_CALL, None),
        ({"queue": BULL | {"options": {"attempts": 5}}}, "up to 15 executions"),
        ({"queue": BULL}, None),
        (ONE_CALL | {"every": "minute"}, "at most 1 of its 3 tries"),
        (ONE_CALL | {"every": "2m"}, "at most 2 of its 3 tries"),
        (ONE_CALL | {"every": "minute", "catchUp": "All"}, None),
    ],
)
def test_layers_that_multiply_and_tries_that_cannot_happen_get_a_warning(fields, words):
    done = basalt(
        "validate", stdin=as_list([schedule(**{"every": "hour", "retry": {"attempts": 3}} | fields)])
    )
    assert done.exit_code == 0 and (words in done.stdout if words else "warning" not in done.stdout)
