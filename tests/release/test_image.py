"""Basalt works on the files that the Dockerfile leaves in the image."""

import json
import subprocess
import sys

import boto3
import pytest

from basalt.api.drivers import DRIVERS
from basalt.api.finders.find import Find
from rig import chart
from rig.brokers import sqs_server
from rig.image import VERSION
from rig.postgres import running_postgres
from rig.rabbitmq import rabbitmq_server
from rig.schedules import Declared, job_template, served, until
from rig.webhook import always, page, webhook_receiver

UNCHECKED_HASH = 1
"""The flags of such bytecode, as PEP 552 gives them."""
EVERY_MODULE = """
import importlib, pkgutil, basalt
for module in pkgutil.walk_packages(basalt.__path__, "basalt."):
    if not module.name.startswith("basalt.sandbox."):  # The sandbox is an extra, which the image lacks.
        print(importlib.import_module(module.name).__name__)
"""
EVERY_HOLIDAY = """
from basalt.cadence import public_holidays
for code in public_holidays.codes():
    print(code, sorted(public_holidays.named(code, [2027], public_holidays.categories_of(code)).items()))
"""
# Signing sends nothing.
SIGNATURES = """
import botocore.session
def client(service):
    return botocore.session.Session().create_client(
        service, "eu-west-1", aws_access_key_id="id", aws_secret_access_key="key"
    )
print(client("sts").generate_presigned_url("get_caller_identity"))
print(client("sqs").generate_presigned_url("list_queues"))
print(client("rds").generate_db_auth_token("db.example", 5432, "basalt"))
"""


@pytest.fixture
def inside(image, tmp_path):
    def run(*arguments, **how):
        done = subprocess.run(image.command(tmp_path, *arguments, **how), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def site(cluster, image, tmp_path_factory):
    """A namespace that is served from the image, with a Pod's credentials."""
    folder = tmp_path_factory.mktemp("pod")
    with served(cluster, folder, replicas=0) as site:
        [deployment] = chart.of_kind(chart.render(site.namespace, namespaces=[site.namespace]), "Deployment")
        site.operators.spawn(command=image.pod_command(cluster, folder, deployment)).wait_until_ready()
        yield site


def test_basalt_adds_little_to_the_base(image):
    added = image.layers[-1]  # buildah puts it all in one layer.
    assert "opt/basalt/bin/basalt" in added
    assert sum(added.values()) < 127e6 and len(added) < 7000  # Half of an image with nothing left out.


def test_no_module_is_compiled_again_at_each_start(image):
    """A layer rounds the times of its files, so bytecode that depends on its source's time can be stale."""
    sources = [*image.root.glob("opt/basalt/lib/**/*.py")]
    for source in sources:
        [bytecode] = source.parent.glob(f"__pycache__/{source.stem}.cpython-*.pyc")
        assert bytecode.read_bytes()[4] == UNCHECKED_HASH, bytecode
    assert sources


def test_the_entry_point_has_the_version_of_the_release(image, inside):
    assert inside(*image.config["Entrypoint"], "--version").split()[-1] == VERSION
    assert image.config["Labels"]["org.opencontainers.image.version"] == VERSION


def test_every_module_can_be_imported(inside):
    assert "basalt.finders.postgres" in inside("python", "-c", EVERY_MODULE).split()


def test_every_place_has_the_holidays_and_names_of_the_whole_package(inside):
    whole = subprocess.check_output([sys.executable, "-c", EVERY_HOLIDAY], text=True, env={"LANG": "C.UTF-8"})
    assert "German Unity Day" in whole
    assert inside("python", "-c", EVERY_HOLIDAY).splitlines() == whole.splitlines()


def test_botocore_signs_for_sts_sqs_and_rds(inside):
    assert ["Signature=" in line for line in inside("python", "-c", SIGNATURES).splitlines()] == [True] * 3


@pytest.mark.parametrize("plugin", [False, True], ids=["token", "exec-plugin"])
def test_a_command_logs_in_with_a_kubeconfig(site, inside, tmp_path, plugin):
    site.declare("Schedule", "listed", jobTemplate=job_template())
    user = {"token": chart.token(site.cluster, site.namespace)}
    if plugin:
        version = "client.authentication.k8s.io/v1"
        answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": user})
        user = {"exec": {"apiVersion": version, "command": "echo", "args": [answer]}}
    server = chart.server_entry(site.cluster)
    config = {
        "clusters": [server],
        "users": [{"name": "me", "user": user}],
        "contexts": [{"name": "here", "context": {"cluster": server["name"], "user": "me"}}],
        "current-context": "here",
    }
    (tmp_path / "config").write_text(json.dumps(config))
    # The kubernetes package copies the kubeconfig's certificate to a temporary file.
    assert "listed" in inside("basalt", "list", "-n", site.namespace, scratch=True, KUBECONFIG="/run/config")


def test_a_job_runs_and_a_call_is_made(site):
    with webhook_receiver() as service:
        for name, action in {
            "job": {"jobTemplate": job_template()},
            "call": {"http": {"url": service.url}},
        }.items():
            assert site.declare("Schedule", name, **action).run()["outcome"] == "Succeeded"
    assert len(service.requests) == len(Declared(site, "job").jobs()) == 1


def test_every_driver_delivers(site, tmp_path):
    with rabbitmq_server(tmp_path / "rabbitmq") as rabbit, sqs_server(tmp_path / "sqs") as endpoint:
        sqs = boto3.client(
            "sqs", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b"
        )
        queue_url = sqs.create_queue(QueueName="sqs")["QueueUrl"]
        rabbit.declare("amqp")
        site.secret("aws", AWS_ACCESS_KEY_ID="a", AWS_SECRET_ACCESS_KEY="b")
        on_redis = {"url": site.cluster.redis_url}
        drivers = {
            "stream": (on_redis, lambda: site.redis.xrange("stream")),
            "bullmq": (on_redis, lambda: site.redis.lrange("bull:bullmq:wait", 0, -1)),
            "celery": ({**on_redis, "task": "t"}, lambda: site.redis.lrange("celery", 0, -1)),
            "amqp": ({"urlFrom": site.secret("rabbit", url=rabbit.url)}, lambda: rabbit.take("amqp")),
            "sqs": (
                {"url": queue_url, "options": {"credentialsFrom": {"name": "aws"}}},
                lambda: sqs.receive_message(QueueUrl=queue_url).get("Messages"),
            ),
        }
        assert drivers.keys() == DRIVERS.keys()
        for driver, (queue, messages) in drivers.items():
            site.declare("Schedule", driver, queue={"driver": driver, "name": driver, **queue}).ask()
            assert len(until(messages)) == 1


def test_every_finder_finds(site):
    with running_postgres() as postgres, webhook_receiver() as service, webhook_receiver() as handler:
        always(service, page("from-http"))
        database = site.secret("db", url=f"{postgres.url()}?sslmode=require")
        finders = {
            "http": {"url": service.url},
            "postgres": {"urlFrom": database, "query": "select 'from-postgres' as id"},
        }
        assert finders.keys() == Find.model_fields.keys()
        for name, find in finders.items():
            sweeper = site.declare(
                "Reconciler", name, find={name: find}, redispatch={"http": {"url": handler.url}}
            )
            assert sweeper.run()["outcome"] == "Succeeded"
    assert [each.json["item"]["id"] for each in handler.requests] == ["from-http", "from-postgres"]


def test_a_calendar_names_its_holidays_to_a_schedule_in_a_time_zone(site):
    office = Declared(site, "office", "Calendar")
    spec = {"publicHolidays": ["DE-BY"]}
    site.apply(
        {"apiVersion": "basalt.dev/v1", "kind": "Calendar", "metadata": {"name": "office"}, "spec": spec}
    )
    office.condition("Ready")
    assert office.status()["nextClosedDays"][0]["name"]
    user = site.create("user", cron="0 12 * * *", timeZone="Asia/Kolkata", calendar="office")
    assert until(lambda: user.status()["nextRunTime"]).endswith("T06:30:00Z")
