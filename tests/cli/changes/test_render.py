"""Which slot `basalt render` takes, and how it prints. An end-to-end test has the real launches."""

import json
import subprocess

import pytest
import yaml

from rig.before_the_merge import NOW, cron_job, job, rendered, with_metadata
from rig.files import as_list, basalt, called, schedule

AT = f"--at={NOW}"
ROWS = {"http": {"url": "http://accounts"}}


def render(objects, *args):
    return basalt("render", AT, *args, stdin=as_list(objects))


def slots(*args):
    return [each["body"]["scheduledAt"] for each in rendered(*args)]


def test_it_takes_the_first_slot_at_or_after_the_instant():
    assert slots(called(at="15:00"), AT) == [NOW]
    assert slots(called(at="02:00", suspend=True), AT) == ["2027-03-02T02:00:00Z"]


def test_slots_follow_calendars_and_rounds():
    fleet = [
        schedule("office", "Calendar", closed=["2027-03-02"]),
        called("extract", at="01:00", calendar="office"),
        called("rates", at="01:30"),
        called("report", after=["extract", "rates"]),
    ]
    (report,) = rendered(fleet, AT, "report")
    times = report["body"]["previousScheduledAt"], report["body"]["scheduledAt"]
    assert times == ("2027-03-01T01:30:00Z", "2027-03-03T01:30:00Z")


def test_each_object_is_a_document_with_a_run_id_of_its_own():
    documents = list(yaml.safe_load_all(render([called("a", at="1:00"), called("b", at="1:00")]).stdout))
    assert len({each["headers"]["Idempotency-Key"] for each in documents}) == 2


def test_a_schedule_from_a_cron_job_has_its_template():
    (made,) = rendered([cron_job(handed_over=True), schedule(fromCronJob={})], AT)
    assert (made["kind"], made["spec"]["template"]["spec"]["containers"][0]["image"]) == ("Job", "app:1")


def test_a_job_in_yaml_is_the_same_as_in_json():
    objects = [schedule(at="1:00", jobTemplate=job(args=["a\n\n"]))]
    assert [yaml.safe_load(render(objects).stdout)] == rendered(objects, AT)


def test_a_pod_names_its_groups_of_any_namespace():
    wide = schedule("wide", "ScheduleGroup", selector={}, namespaceSelector={})
    groups = [schedule("own", "ScheduleGroup", selector={}), with_metadata(wide, namespace="basalt")]
    (made,) = rendered([*groups, schedule(at="1:00", jobTemplate=job())])
    assert made["spec"]["template"]["metadata"]["annotations"]["basalt/groups"] == "basalt/wide,own"


def test_no_secrets_value_is_shown_though_the_files_have_it():
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"k": "hunter2"}}
    key = {"name": "s", "key": "k"}
    fleet = [
        secret,
        schedule("a", at="1:00", http={"urlFrom": key, "headersFrom": {"Authorization": key}}),
        schedule("b", at="1:00", queue={"name": "q", "url": "redis://:hunter2@redis"}),
    ]
    call, message = rendered(fleet)
    assert call["url"] == call["headers"]["Authorization"] == "<key k of Secret s>"
    assert message["url"] == "redis://:***@redis"


def test_each_row_has_the_slot_of_its_own_zone_cron_and_since():
    rows = [
        {"id": 1},
        {"id": 2, "timeZone": "Asia/Tokyo"},
        {"id": 3, "cron": "0 16 * * *", "since": "2027-03-04T00:00:00Z"},
    ]
    found = slots(called(at="08:00", forEach=ROWS), AT, *(f"--item={json.dumps(row)}" for row in rows))
    assert found == ["2027-03-01T23:00:00Z", "2027-03-02T08:00:00Z", "2027-03-04T16:00:00Z"]


def test_an_id_is_a_number_only_if_it_is_written_as_one():
    digest = called(at="08:00", forEach=ROWS | {"idField": "account"})
    found = rendered(digest, "--item=42", "--item=007", '--item={"id": "5"}')
    assert [each["body"]["payload"]["account"] for each in found] == [42, "007", "5"]


@pytest.mark.parametrize(
    ("body", "args", "code", "words"),
    [
        (called(at="noon"), [], 1, "SCHEDULE_INVALID_TIME"),
        (called(once="2020-01-01T00:00"), [], 1, "has no slot left"),
        (called(at="1:00", calendar="office"), [], 1, "Calendar default/office is not in the files"),
        (called(after=["b"]), [], 1, "the slots of the Schedule b are not known"),
        (schedule(fromCronJob={}), [], 1, "the CronJob a is not in these files"),
        (called(at="1:00"), ["b"], 1, "The files have no b; they have a."),
        (called(at="1:00"), ["-oenv"], 1, "makes no Job"),
        (called(at="1:00"), ["--item=1"], 2, "--item is for"),
        (called(at="1:00", forEach=ROWS), [], 1, "give one with --item"),
        (called(forEach=ROWS), ["--item=1"], 1, "needs a cron of its own"),
        (
            called(at="1:00", forEach=ROWS),
            ['--item={"id": 1, "timeZone": "Mars"}'],
            1,
            "not an IANA time zone",
        ),
        (
            called(at="1:00", forEach=ROWS),
            ['--item={"id": 1, "payload": [1]}'],
            1,
            "payload is not a JSON object",
        ),
        (called(at="1:00", forEach=ROWS), ['--item={"id": 1, "zone": "UTC"}'], 2, "a row has no 'zone'"),
        (called(at="1:00", forEach=ROWS), ["--item={id: 1}"], 2, "not JSON"),
        (
            schedule(at="1:00", jobTemplate=job()),
            ["-oenv", "-cx"],
            1,
            "has no container x; write one of main",
        ),
        (
            schedule(at="1:00", jobTemplate=job(), forEach=ROWS),
            ["-oenv", "--item=1", "--item=2"],
            2,
            "is for one Job",
        ),
    ],
)
def test_what_cannot_be_rendered_says_why_and_prints_nothing(body, args, code, words):
    done = render([body], *args)
    assert (done.exit_code, done.stdout) == (code, "")
    assert words in done.stderr


def test_a_shell_reads_the_variables_as_the_container_would_get_them():
    awkward = "it's $(BASALT_TRIGGER) `echo a`\n$HOME"
    env = [
        {"name": "OUT", "value": "s3://$(BASALT_SCHEDULE_NAME)/$$(kept)"},
        {"name": "HERE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}},
        {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}},
        {"name": "log level", "value": "a\necho b"},
    ]
    template = job({"initContainers": [{"name": "first", "image": "a"}]}, env=env)
    objects = [schedule(at="1:00", parameters={"note": awkward}, jobTemplate=template)]
    text = render(objects, "-oenv", "-nshop").stdout
    shell = subprocess.run(
        ["sh", "-ec", f"set -a\n{text}\nenv -0"], capture_output=True, text=True, check=True
    )
    got = dict(each.split("=", 1) for each in shell.stdout.split("\0")[:-1])
    assert [got.get(name) for name in ("BASALT_PARAM_NOTE", "OUT", "HERE", "TOKEN")] == [
        awkward,
        "s3://a/$(kept)",
        "shop",
        None,
    ]
    assert "# TOKEN comes from key k of Secret s." in text
    assert "OUT" not in render(objects, "-oenv", "-cfirst").stdout
