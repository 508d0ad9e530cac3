"""URLs as applications store them are read as those applications read them, or are refused with the cause."""

import pytest
from pydantic import ValidationError

from basalt.api.actions.queue import Queue
from basalt.api.actions.url_parameters import BadUrl, Tls

SECRET = {"name": "s", "key": "k"}


def read(url, **fields):
    return Queue.model_validate(
        {"driver": "celery", "name": "q", "task": "t", "urlFrom": SECRET, **fields}
    ).read_url(url)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("redis://h/0/", {"database": 0, "nodes": (("h", 6379),), "tls": None}),
        ("REDIS://H:/3", {"database": 3, "nodes": (("h", 6379),)}),
        ("redis://default:p@redis.railway.internal:6379?family=0", {"user": "default", "password": "p"}),
        ("redis://:a+b;c@d:e@[::1]:7?db=2", {"password": "a+b;c@d:e", "nodes": (("::1", 7),), "database": 2}),
        ("redis://h?username=u&password=a%2Bb", {"user": "u", "password": "a+b"}),
        ("valkey://h?socket_timeout=5&health_check_interval=30&protocol=3&connectTimeout=9", {"tls": None}),
        ("valkeys://h", {"tls": Tls()}),
        ("rediss://h?ssl=false", {"tls": Tls()}),
        ("redis://h?ssl_cert_reqs=required", {"tls": Tls()}),
        ("redis://h?tls=true", {"tls": Tls()}),
        (
            "rediss://h?ssl_cert_reqs=CERT_OPTIONAL&ssl_ca_certs=/etc/ssl/certs/ca-certificates.crt",
            {"tls": Tls()},
        ),
        ("rediss://:p@h?ssl_cert_reqs=CERT_NONE", {"tls": Tls(verify=False)}),
        ("rediss://h/#insecure", {"tls": Tls(verify=False)}),
        (
            "sentinel://:p@a/1?master_name=m;sentinel://b:1;",
            {"nodes": (("a", 26379), ("b", 1)), "database": 1},
        ),
        ("rediss+sentinel://a:1,b:2/main/4", {"nodes": (("a", 1), ("b", 2)), "database": 4, "tls": Tls()}),
        ("amqp://u:p@h//", {"virtual_host": "/", "nodes": (("h", 5672),)}),
        ("amqps://h/a%2Fb?heartbeat=30", {"virtual_host": "a/b", "nodes": (("h", 5671),), "tls": Tls()}),
        ("pyamqp://u:p@a/v;pyamqp://u:p@b/v", {"virtual_host": "v", "nodes": (("a", 5672), ("b", 5672))}),
        ("sqs://id:a%2Fb@", {"password": "a/b", "nodes": (), "tls": Tls()}),
        ("sqs://id:key@sqs.eu-west-1.amazonaws.com", {"tls": Tls()}),
        ("sqs://id:key@elasticmq:9324/", {"tls": None}),
    ],
)
def test_a_url_is_read(url, expected):
    found = read(url)
    assert {name: getattr(found, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("url", "fields", "cause"),
    [
        ("redis://h?keyPrefix=hidden", {}, "keyPrefix"),
        ("rediss://h?ssl_validate_ocsp=true", {}, "ssl_validate_ocsp"),
        ("rediss://h?ssl_cert_reqs=hidden", {}, "ssl_cert_reqs"),
        ("rediss://h?ssl_cert_reqs=none&ssl_cert_reqs=required", {}, "twice"),
        ("rediss://h?ssl_ca_certs=/hidden.pem", {}, "caFrom"),
        ("rediss://h?ssl_certfile=/hidden.pem", {}, "clientCertFrom"),
        ("redis://h", {"clientCertFrom": {"name": "s"}}, "TLS"),
        ("amqp://h", {"caFrom": SECRET}, "TLS"),
        ("redis://h/1?db=2", {}, "db"),
        ("redis://h/hidden", {}, "database"),
        ("redis://h:99999", {}, "malformed"),
        ("redis://u:12?hidden=x@h", {}, "percent-encode"),
        ("redis://u:12#hidden@h", {}, "percent-encode"),
        ("redis://a;redis://b", {}, "too many hosts"),
        ("amqp://a;amqps://b", {}, "differ"),
        ("sentinel://h", {}, "masterName"),
        ("redis://h", {"options": {"masterName": "m"}}, "not Sentinel's"),
        ("redis://h", {"options": {"exchange": "e"}}, "not RabbitMQ's"),
        ("sqs://", {}, "credentialsFrom"),
    ],
)
def test_a_fault_is_named_in_a_secret_and_offline(url, fields, cause):
    with pytest.raises(BadUrl, match=cause) as fault:
        read(url, **fields)
    assert "hidden" not in str(fault.value)
    with pytest.raises(ValidationError, match=cause):
        Queue.model_validate({"driver": "celery", "name": "q", "task": "t", "url": url, **fields})


def test_a_secret_stands_in_for_the_files_that_a_url_names():
    url = "rediss://h?ssl_ca_certs=/ca.pem&ssl_certfile=/tls.crt&ssl_keyfile=/tls.key"
    assert read(url, caFrom=SECRET, clientCertFrom={"name": "s"}).tls.verify


def test_an_sqs_url_of_another_queue_is_refused_offline():
    queue = {"driver": "sqs", "name": "q", "options": {"credentialsFrom": {"name": "s"}}}
    with pytest.raises(ValidationError, match="neither the URL of the queue"):
        Queue.model_validate({**queue, "url": "https://sqs.eu-west-1.amazonaws.com/1/other"})


@pytest.mark.parametrize(
    ("driver", "address", "marked"),
    [
        ("celery", {"url": "redis+sentinel://h/main"}, True),
        ("celery", {"urlFrom": SECRET}, True),
        ("celery", {"url": "amqp://h"}, False),
        ("celery", {"url": "sqs://a:b@"}, False),
        ("amqp", {"urlFrom": SECRET}, False),
    ],
)
def test_a_queue_is_marked_unless_its_broker_is_known_to_be_no_redis(driver, address, marked):
    assert Queue.model_validate({"driver": driver, "name": "q", "task": "t", **address}).marked is marked
