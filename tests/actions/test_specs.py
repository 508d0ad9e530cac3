"""What the `queue` and `http` models take and refuse."""

import pytest
from pydantic import ValidationError

from basalt.api.actions.http import Http
from basalt.api.actions.queue import Queue

SECRET = {"name": "s", "key": "k"}
REDIS = {"name": "q", "url": "redis://r"}
WEB = {"url": "http://w"}


@pytest.mark.parametrize(
    ("model", "spec", "field"),
    [
        (Queue, {"name": "q"}, "urlFrom"),
        (Queue, {**REDIS, "urlFrom": SECRET}, "urlFrom"),
        (Queue, {**REDIS, **WEB}, "url"),
        (Queue, {**REDIS, "driver": "celery"}, "task"),
        (Queue, {**REDIS, **WEB, "driver": "sqs"}, "credentialsFrom"),
        (Queue, {**REDIS, "driver": "bullmq", "name": "a:b"}, "prefix"),
        (Queue, {**REDIS, "options": {"attempts": 2}}, "options.attempts"),
        (Queue, {**REDIS, "driver": "bullmq", "options": {"maxLength": 2}}, "options.maxLength"),
        (Http, {}, "urlFrom"),
        (Http, {**WEB, "method": "GET", "payload": {}}, "payload"),
        (Http, {**WEB, "headers": {"a": "b"}, "headersFrom": {"A": SECRET}}, "headersFrom"),
    ],
)
def test_a_conflict_has_its_code_and_names_the_field(model, spec, field):
    with pytest.raises(ValidationError, match=f"SCHEDULE_CONFLICT: .*{field}"):
        model.model_validate(spec)


@pytest.mark.parametrize(
    "fields",
    [
        {"attempts": "3"},
        {"attempts": True},
        {"attempts": 0},
        {"timeout": "2h"},
        {"url": "file:///x"},
        {"headers": {"a": 1}},
        {"headers": {"a": "b\r\nc: d"}},
        {"headers": {"a b": "c"}},
        {"headers": {"Content-Length": "1"}},
    ],
)
def test_a_bad_value_is_refused(fields):
    with pytest.raises(ValidationError):
        Http.model_validate({**WEB, **fields})


def test_equal_specs_hash_alike():
    web = {**WEB, "headers": {"a": "b"}, "headersFrom": {"c": SECRET}}
    queue = {**REDIS, "driver": "bullmq", "options": {"backoff": {"delay": "1s"}}}
    assert len({model.model_validate(spec) for model, spec in [(Http, web), (Queue, queue)] * 2}) == 2
