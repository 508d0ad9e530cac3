"""Schedules that share one identity: how many exchanges they make at STS, and when.

    python benchmarks/identity.py [SCHEDULES]

The control plane, its admission policy, the tokens and two replicas are real. STS and SQS are moto. All the
Schedules fire in one second. The leader is then stopped. It takes two minutes.
"""

import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boto3

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from rig.brokers import sqs_server
from rig.cluster import own_cluster
from rig.identities import ROLE, Verifier, account, checked, grant, sts_before, turned_on
from rig.schedules import served, stamp, until

SAMPLE = 40


def declare(site, queue, size):
    """Gives their slot, which a dry run of a few puts late enough for all to be there."""

    def create(count, slot, **query):
        manifests = (site.manifest(f"s{number}", once=stamp(slot), queue=queue) for number in range(count))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda each: site.cluster.create(site.path, each, **query), manifests))

    began = time.time()
    create(SAMPLE, began + 3600, dryRun="All")
    slot = int(time.time() + 5 + 3 * (time.time() - began) * size / SAMPLE)
    print(f"The slot is in {slot - time.time():.0f} s", flush=True)
    create(size, slot)
    assert time.time() < slot, "the Schedules were not all there before their slot"
    return slot


def fire(site, sts, sqs, size):
    url = sqs.create_queue(QueueName="work")["QueueUrl"]
    queue = {"driver": "sqs", "name": "work", "url": url, "identity": {"serviceAccountName": "billing"}}

    def messages():
        found = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["ApproximateNumberOfMessages"])
        return int(found["Attributes"]["ApproximateNumberOfMessages"])

    slot = declare(site, queue, size)
    time.sleep(max(slot - time.time(), 0))
    until(lambda: messages() >= size)
    lead = slot - (time.time() - time.monotonic() + sts.requests[-1].at)
    print(
        f"{messages()} messages, after {len(sts.requests)} exchange(s) {lead:.0f} s before the slot",
        flush=True,
    )
    assert len(sts.requests) == 1 and lead > 0
    until(
        lambda: all(each.get("status", {}).get("lastSuccessfulTime") for each in site.cluster.list(site.path))
    )
    # A send that times out is made again, and moto may have taken both.
    statuses = (each.get("status", {}) for each in site.cluster.list(site.path))
    problems = Counter(problem["message"] for each in statuses for problem in each.get("recentProblems", ()))
    for message, count in problems.most_common():
        print(f"{count} Schedules say: {message}", flush=True)

    site.operators.leader().stop()
    until(lambda: len(sts.requests) > 1)
    time.sleep(5)
    print(f"The next leader made {len(sts.requests) - 1} exchange(s), with no slot due", flush=True)
    assert len(sts.requests) == 2


def measure(cluster, folder, size):
    verifier = Verifier(cluster)
    with (
        sqs_server(Path(folder, "aws")) as moto,
        sts_before(moto, lambda token: verifier.subject(token, "sts.amazonaws.com")) as sts,
        served(cluster, folder, f"--sts-endpoint={sts.url}") as site,
    ):
        grant(cluster, site.namespace, objects := turned_on(site.namespace))
        account(cluster, site.namespace, "billing", ROLE)
        keys = {"aws_access_key_id": "a", "aws_secret_access_key": "b"}
        with checked(cluster, site.namespace, objects):
            fire(site, sts, boto3.client("sqs", "us-east-1", endpoint_url=moto, **keys), size)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, own_cluster() as cluster:
        measure(cluster, folder, int(sys.argv[1]) if sys.argv[1:] else 1000)
