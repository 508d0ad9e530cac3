"""The real API server, the models and `basalt validate` give the same verdicts."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from basalt.sandbox.client import ApiError
from rig import whens
from rig.files import FILES, basalt, called, schedule

VECTORS = (
    Path(os.environ.get("BASALT_TEST_DATA", Path(__file__).parents[3] / "shared")) / "cron-vectors.jsonl"
)
JOB = {"jobTemplate": {"spec": {"template": {"spec": {"containers": [{"name": "m", "image": "i"}]}}}}}
SECRET = {"name": "s", "key": "k"}
REDIS = {"name": "q", "url": "redis://r"}
ACTIONS = [
    *[JOB, {"queue": REDIS}, {"http": {"urlFrom": SECRET}}] * 8,
    {}, {**JOB, "queue": REDIS}, {"http": {}}, {"http": {"url": "ftp://a"}},
    {"http": {"url": "http://a", "method": "GET", "payload": {}}},
    {"http": {"url": "http://a", "headers": {"Upgrade": "x"}}},
    *({"queue": REDIS | {"driver": driver}} for driver in ("celery", "bullmq", "sqs", "kafka")),
    {"queue": REDIS | {"options": {"attempts": 2}}}, {"queue": REDIS | {"options": {"maxLength": 2}}},
]  # fmt: skip
POLICY = {
    "concurrencyPolicy": ["Allow", "Wait", "forbid"], "catchUp": ["All"], "timeout": ["1h", "2d", "0s", 5],
    "stageAhead": ["2m", "0s"], "podStartTimeout": ["1m"], "jobHistory": [{}, {"failed": 0}, {"failed": -1}],
    "onFailure": ACTIONS, "replacesCronJob": ["a", "A"],
}  # fmt: skip
SWEEP = {"idField": ["id", ""], "maxPerRun": [5, 0], "jobHistory": [{}], "onError": ACTIONS, "onRun": ACTIONS}
FINDS = [
    *[{"http": {"url": "http://a"}}, {"postgres": {"urlFrom": SECRET, "query": "select 1"}}] * 4,
    {}, {"postgres": {"urlFrom": SECRET}},
    *({"postgres": {"urlFrom": SECRET, "scanFunction": name}} for name in ("a.b", "a.b.c")),
]  # fmt: skip
CODE = re.compile(r"\b(?:SCHEDULE|CRON)_[A-Z_]{4,}")


@pytest.fixture
def apply(cluster, namespace):
    def run(text):
        # To check a List, kubectl fetches all of OpenAPI v2, which a slow server cannot build in time.
        validate = "--validate=false" if '"List"' in text else "--validate=strict"
        options = "-n", namespace, "--dry-run=server", validate
        return cluster.kubectl("apply", *options, "-f-", stdin=text, check=False)

    return run


@pytest.fixture
def refusals(cluster, namespace):
    """What the server says against each object; nothing if it admits it."""

    def ask(body):
        path = f"/apis/basalt.dev/v1/namespaces/{namespace}/{body['kind'].lower()}s"
        try:
            cluster.create(path, body, dryRun="All", fieldValidation="Strict")
        except ApiError as error:
            if error.status not in (400, 422):
                raise
            return str(error)
        return ""

    return lambda objects: [ask(each) for each in objects]


def test_admission_gives_each_cadence_its_verdict_and_code(refusals):
    rng = random.Random(1)
    cases = [*whens.FAULTS, *(whens.Case(whens.valid(rng)) for _ in range(100))]
    answers = zip(cases, refusals(called(**case.spec) for case in cases), strict=True)
    assert [
        (case, said) for case, said in answers if (case.code not in said if case.cel_sees else said)
    ] == []


def test_admission_and_the_models_agree_on_policy_actions_and_finders(refusals):
    rng = random.Random(2)

    def some(fields):
        return {"every": "5m"} | {
            name: rng.choice(each) for name, each in fields.items() if rng.random() < 0.2
        }

    objects = [schedule(**rng.choice(ACTIONS), **some(POLICY)) for _ in range(100)] + [
        schedule(kind="Reconciler", find=rng.choice(FINDS), redispatch=rng.choice(ACTIONS), **some(SWEEP))
        for _ in range(50)
    ]
    answers = refusals(objects)
    assert 20 < answers.count("") < 130
    for each, said in zip(objects, answers, strict=True):
        ours = basalt("validate", stdin=json.dumps(each))
        assert bool(said) == bool(ours.exit_code), (each, said, ours.stdout)
        if ours.stdout.count("\n") == 2 and CODE.search(ours.stdout):
            assert CODE.search(ours.stdout)[0] in said, (each, said)


def test_every_valid_cron_vector_is_admitted(refusals):
    if not VECTORS.exists():
        pytest.skip(f"{VECTORS} is absent; set BASALT_TEST_DATA")
    rows = [row for row in map(json.loads, VECTORS.read_text().splitlines()) if row.get("next")]
    assert set(refusals(called(cron=row["cron"], timeZone=row.get("timeZone")) for row in rows)) == {""}


def test_kubectl_apply_refuses_the_files_that_validate_does(apply):
    refused = {name for name, (text, _) in FILES.items() if apply(text).returncode}
    assert refused == {name for name, (_, fault) in FILES.items() if fault}


def test_kubectl_shows_the_code_and_explains_a_field(cluster, apply):
    assert "SCHEDULE_INVALID_INTERVAL" in apply(json.dumps(called(every="7m"))).stderr
    assert "IANA name" in cluster.kubectl("explain", "bsched.spec.timeZone").stdout
