"""CronJobs become Schedules that mean the same, and what differs is said."""

import json
import random

import pytest

from basalt.api.instant import instant
from basalt.api.when.fields import When
from basalt.cli.importers.readable import readable
from basalt.cli.manifests.documents import documents
from rig.files import as_list, basalt, called, schedule
from rig.whens import ZONES

POD = {
    "restartPolicy": "Never",
    "containers": [{"name": "m", "image": "i", "args": ["y", "1e3", "08", "🙂"]}],
}
TEMPLATE = {"spec": {"template": {"spec": POD}}}


def cron_job(schedule, name="a", **spec):
    spec = {"schedule": schedule, "jobTemplate": TEMPLATE, **spec}
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name, "uid": "u"}, "spec": spec}


def imported(*cron_jobs):
    done = basalt("import", "--from=2027-01-01T00:00:00Z", stdin=as_list(cron_jobs))
    assert basalt("validate", stdin=done.stdout).exit_code == 0
    return (
        [each.value for each in documents(done.stdout.encode())],
        " ".join(done.stderr.split()),
        done.exit_code,
    )


def test_policy_and_the_whole_template_carry_over():
    policy = {"concurrencyPolicy": "Forbid", "suspend": True}
    source = cron_job("TZ=UTC 30 7 * * 1,5", startingDeadlineSeconds=90, failedJobsHistoryLimit=5, **policy)
    (schedule,), said, _ = imported(source)
    assert schedule["metadata"] == {"name": "a"}
    assert schedule["spec"] == policy | {
        "concurrencyPolicy": "WaitLatest",
        "every": "week",
        "daysOfWeek": ["mon", "fri"],
        "at": "07:30",
        "timeZone": "UTC",
        "startingDeadline": "1m30s",
        "jobHistory": {"failed": 5},
        "replacesCronJob": "a",
        "jobTemplate": TEMPLATE,
    }
    assert "Suspended, so the Schedule is too" in said


def test_a_never_firing_expression_stays_silent_even_if_resumed():
    schedules, _, _ = imported(cron_job("0 0 31 2 *"))
    assert schedules[0]["spec"].pop("suspend")
    assert json.loads(basalt("next", "-ojson", stdin=as_list(schedules)).stdout)[0]["next"] == []


@pytest.mark.parametrize(
    ("expression", "zone", "note"),
    [
        ("30 2 * * *", "America/New_York", "On 2027-03-14 in America/New_York the clocks skip"),
        ("30 1 * * *", "America/New_York", "On 2027-11-07 in America/New_York the clocks repeat"),
        ("@every 90m", None, "Unix epoch"),
        ("@daily", None, "No time zone"),
    ],
)
def test_differences_are_named(expression, zone, note):
    assert note in imported(cron_job(expression, timeZone=zone))[1]


def test_a_bad_cron_job_is_left_out_and_the_rest_imported():
    schedules, said, code = imported(cron_job("61 * * * *"), cron_job("@daily", "b"))
    assert ([each["metadata"]["name"] for each in schedules], code) == (["b"], 1)
    assert "CronJob a: CRON_INVALID" in said


def test_the_readable_form_has_the_same_slots_through_clock_changes():
    rng, rewritten = random.Random(1), 0
    year = int(instant("2027-01-01T00:00:00Z")), int(instant("2028-01-01T00:00:00Z"))
    fields = "0 0 30 */30 0,30 */7", "0 1 2 * */2 0-23/2 */5", "* * * 1 28 31", "* * * * 3", "* * 0 1-5"
    for _ in range(150):
        expression, zone = " ".join(rng.choice(each.split()) for each in fields), rng.choice(ZONES)
        if "cron" not in (form := readable(expression)):
            rewritten += 1
            ours, theirs = (When(**each, timeZone=zone).cadence for each in (form, {"cron": expression}))
            assert ours.count(*year) == theirs.count(*year), expression
            assert ours.newest(*year, 2000) == theirs.newest(*year, 2000), expression
    assert rewritten > 15


@pytest.mark.parametrize(
    ("served_by", "suspend"),
    [
        (schedule("a", fromCronJob={}), False),
        (schedule("clock", fromCronJob={"name": "a"}), True),
        (called("a", at="1:00", replacesCronJob="a"), True),
        (called("a", at="1:00"), True),
        (called("renamed", at="1:00", replacesCronJob="a"), True),
        (called("renamed", at="1:00", replacesCronJob="a"), False),
    ],
)
def test_a_cron_job_that_a_schedule_already_serves_is_named_and_left_out(served_by, suspend):
    schedules, said, code = imported(cron_job("@daily", suspend=suspend), cron_job("@daily", "b"), served_by)
    assert ([each["metadata"]["name"] for each in schedules], code) == (["b"], 0)
    assert "already has a Schedule" in said


def test_a_schedule_in_another_namespace_serves_nothing_here():
    elsewhere = called("a", at="1:00", replacesCronJob="a") | {"metadata": {"name": "a", "namespace": "x"}}
    assert imported(cron_job("@daily", suspend=True), elsewhere)[0][0]["spec"]["suspend"]


def test_importing_again_before_the_cut_over_says_that_it_overwrites():
    schedules, said, _ = imported(cron_job("@daily"), called("a", at="1:00", replacesCronJob="a"))
    assert len(schedules) == 1 and "overwrites" in said


def other(api_version, kind, **rest):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}, **rest}


@pytest.mark.parametrize(
    ("source", "words", "code"),
    [
        (other("template.openshift.io/v1", "Template", objects=[cron_job("${AT}")]), "oc process", 1),
        (other("a.io/v1", "Object", spec={"forProvider": {"manifest": cron_job("@daily")}}), "is inside", 1),
        (other("v1", "ConfigMap", data={"job": json.dumps(cron_job("@daily"))}), "text of a CronJob", 0),
        (other("argoproj.io/v1alpha1", "CronWorkflow", spec={}), "CronWorkflow x: warning", 0),
        (other("batch.volcano.sh/v1alpha1", "CronJob", spec={}), "CronJob x: warning", 0),
        (other("velero.io/v1", "Schedule", spec={"schedule": "@daily"}), "Schedule x: warning", 0),
        (other(None, "CronJob", spec={}), "apiVersion", 1),
        (other("v1", "Service"), "Passed over 1 Service", 0),
        (cron_job("@daily", "x") | {"timeZone": "UTC"}, "'timeZone' is no field", 0),
        (cron_job("@daily") | {"metadata": {"name": "x", "ownerReferences": [{}]}}, "has an owner", 0),
        (cron_job("@daily") | {"metadata": {"name": "x", "finalizers": ["a/b"]}}, "finalizers", 0),
    ],
)
def test_nothing_is_passed_over_without_a_word(source, words, code):
    _, said, exit_code = imported(source, cron_job("@daily"))
    assert (words in said, exit_code) == (True, code)


def test_files_without_a_cron_job_are_a_fault():
    assert imported(other("argoproj.io/v1alpha1", "CronWorkflow"))[2] == 1


def reading(path):
    return {"env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": path}}}]}


@pytest.mark.parametrize(
    ("container", "note"),
    [
        (reading("metadata.labels['job-name']"), "reads the name of its Job or Pod"),
        (reading("metadata.labels['batch.kubernetes.io/job-name']"), "reads the name of its Job or Pod"),
        (reading("metadata.name"), "reads the name of its Job or Pod"),
        ({"args": ["echo ${HOSTNAME##*-}"]}, "reads the name of its Job or Pod"),
        ({"args": ["kubectl get job $J -o jsonpath={.metadata.ownerReferences}"]}, "mentions CronJobs"),
        ({"args": ["kubectl create job x --from=cronjob/a"]}, "mentions CronJobs"),
        ({"env": [{"name": "BASALT_RUN_ID", "value": "1"}]}, "sets a BASALT_ variable"),
        (reading("metadata.namespace") | {"image": "cronjob", "args": ["--hostname=db"]}, None),
    ],
)
def test_a_template_that_reads_what_differs_on_the_job_is_named(container, note):
    pod = POD | {"initContainers": [{"name": "i", "image": "i", **container}]}
    said = imported(cron_job("@daily", jobTemplate={"spec": {"template": {"spec": pod}}}))[1]
    assert f"The template {note}" in said if note else "The template" not in said
