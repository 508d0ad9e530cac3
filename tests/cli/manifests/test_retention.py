"""`validate` points out a fast cadence that fills a queue for ever."""

import pytest

from rig.files import as_list, basalt, schedule


@pytest.mark.parametrize(
    ("every", "queue", "words"),
    [
        ("minute", {}, "1,440 messages a day, and the stream keeps them all"),
        (
            "5m",
            {"driver": "bullmq", "options": {"removeOnFail": {"count": 1}}},
            "set options.removeOnComplete",
        ),
        ("hour", {}, None),
        ("1s", {"options": {"maxLength": 1000}}, None),
        ("1s", {"driver": "bullmq", "options": {"removeOnComplete": {"count": 0}}}, None),
        ("1s", {"driver": "celery", "task": "t"}, None),
    ],
)
def test_only_a_fast_cadence_with_no_retention_gets_a_warning(every, queue, words):
    done = basalt(
        "validate", stdin=as_list([schedule(every=every, queue={"name": "q", "url": "redis://r"} | queue)])
    )
    assert done.exit_code == 0 and (words in done.stdout if words else "warning" not in done.stdout)
