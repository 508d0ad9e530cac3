"""A real operator feeds RabbitMQ and a Redis behind Sentinel, and carries on through their faults."""

import json

from rig.brokers import redis_sentinel
from rig.rabbitmq import rabbitmq_server
from rig.schedules import served, until

MARKER = "s3cr3tmarker"


def test_runs_wait_out_a_missing_queue_an_alarm_and_a_failover_and_no_password_is_shown(cluster, tmp_path):
    with (
        rabbitmq_server(tmp_path / "rabbitmq") as rabbit,
        redis_sentinel(tmp_path / "sentinel", MARKER) as group,
        served(cluster, tmp_path, "--log-level=debug", replicas=1) as site,
    ):
        secure = rabbit.url.replace(f"127.0.0.1:{rabbit.port}", f"localhost:{rabbit.tls_port}")
        site.secret("client", **rabbit.ca.client)
        site.secret(
            "brokers",
            amqp=rabbit.url,
            amqps=secure.replace("amqp:", "amqps:"),
            ca=rabbit.ca.pem,
            sentinel=f"redis+sentinel://:{MARKER}@127.0.0.1:{group.port}/main",
        )
        amqp, amqps, ca, sentinel = (
            {"name": "brokers", "key": key} for key in ("amqp", "amqps", "ca", "sentinel")
        )
        args = [1, None, {"a": [None]}]
        queues = {
            "plain": {"driver": "amqp", "urlFrom": amqps, "caFrom": ca, "clientCertFrom": {"name": "client"}},
            "tasks": {"driver": "celery", "task": "t", "urlFrom": amqp, "options": {"args": args}},
            "stream": {"urlFrom": sentinel},
        }
        plain, tasks, stream = everyone = [
            site.declare("Schedule", name, queue={"name": name, **queue}) for name, queue in queues.items()
        ]
        shown = []

        def run(request):
            for each in everyone:
                each.condition("Ready")
                each.annotate("basalt/run-now", request)

        def all_say(words):
            for each in plain, tasks:
                until(lambda each=each: words in json.dumps(each.status()))
                shown.append(json.dumps(each.status()))

        run("first")
        all_say("has no queue")
        rabbit.declare("plain")
        rabbit.declare("tasks")
        for each in everyone:
            each.reaches("succeeded", 1)

        group.first.part.kill()
        with rabbit.memory_alarm():
            run("second")
            all_say("low on memory")
        for each in everyone:
            each.reaches("succeeded", 2)

        assert len(rabbit.take("plain")) == group.second.client.xlen("stream") == 2
        assert [json.loads(each.body)[0] for each in rabbit.take("tasks")] == [args] * 2
        (operator,) = site.operators.all
        shown += [json.dumps(stream.status()), json.dumps(cluster.list(site.core("events")))]
        assert MARKER not in "".join([*shown, operator.get("/metrics")[1], operator.log.read_text()])
