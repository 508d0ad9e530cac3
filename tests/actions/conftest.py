import boto3
import pytest

from rig.brokers import redis_server, sqs_server
from rig.launches import Outside
from rig.rabbitmq import rabbitmq_server
from rig.webhook import webhook_receiver


@pytest.fixture
async def outside():
    launchers = Outside()
    yield launchers
    await launchers.egress.close()


@pytest.fixture
def broker(tmp_path):
    with redis_server(tmp_path / "redis") as server:
        yield server


@pytest.fixture(scope="module")
def rabbit(tmp_path_factory):
    with rabbitmq_server(tmp_path_factory.mktemp("rabbitmq")) as server:
        yield server


@pytest.fixture(scope="module")
def sqs(tmp_path_factory):
    with sqs_server(tmp_path_factory.mktemp("sqs")) as url:
        yield boto3.client(
            "sqs", "us-east-1", endpoint_url=url, aws_access_key_id="a", aws_secret_access_key="b"
        )


@pytest.fixture
def webhook():
    with webhook_receiver() as server:
        yield server


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr("basalt.actions.http.FIRST_WAIT", 0.01)
    monkeypatch.setattr("basalt.egress.redis.TIMEOUT", 0.5)
    monkeypatch.setattr("basalt.egress.amqp.TIMEOUT", 0.5)
