"""The API server and `basalt validate` refuse the same `notices`, in the same words."""

import json

import pytest

from basalt.api.notices import OWN_LABELS
from basalt.sandbox.client import ApiError
from rig.files import basalt, called, schedule

CALL = {"http": {"url": "http://a"}}
NAME = "a label's name is a letter and up to 62 more letters, digits and _"
VALUE = "write a label's value as one line of text that is not empty"
RUNBOOK = "write an http:// or https:// URL, and percent-encode any space, quote, backslash, <, >, |"
URLS = ("wiki/pay", "javascript:x", "https://", *(f"https://a/{mark}" for mark in ' \n"\\<>|`é'))
VERDICTS = [
    ({}, None),
    ({"afterFailures": 1000, "severity": "info", "runbook": "http://[::1]/a_b?c={d}&e=%20'#f"}, None),
    ({"labels": {"team": '<!here> {{ "Łódź" }}', "Cost_centre2": "7"}}, None),
    *(({"afterFailures": count}, "write a number from 1 to 1000") for count in (0, 1001)),
    ({"severity": "Critical"}, "write one of critical, error, warning, info"),
    *(({"runbook": url}, RUNBOOK) for url in URLS),
    *(({"labels": {name: "a"}}, NAME) for name in ("cost-centre", "__name__", "a" * 64, "a\n")),
    *(({"labels": {"team": value}}, VALUE) for value in ("", "a\n", "a\0")),
    *(
        ({"labels": {name: "a"}}, f"Basalt sets the labels {', '.join(OWN_LABELS)} itself")
        for name in OWN_LABELS
    ),
]
KINDS = (
    lambda **spec: called(every="day", **spec),
    lambda **spec: schedule(kind="Reconciler", every="day", find=CALL, redispatch=CALL, **spec),
    lambda **spec: schedule(kind="ScheduleGroup", selector={}, onFailure=CALL, **spec),
)
CASES = [
    *((make(notices=notices), says) for make in KINDS for notices, says in VERDICTS),
    (called(once="2099-01-01T00:00", notices={"afterFailures": 1}), None),
    (called(once="2099-01-01T00:00", notices={"afterFailures": 2}), "its failure would never be told"),
]


def test_validate_says_what_is_wrong():
    for body, says in CASES:
        done = basalt("validate", stdin=json.dumps(body))
        assert done.exit_code == bool(says) and (says or "") in done.stdout, (body, done.stdout)


def test_the_api_server_says_the_same(cluster, namespace):
    for body, says in CASES:
        path = f"/apis/basalt.dev/v1/namespaces/{namespace}/{body['kind'].lower()}s"
        if says is None:
            cluster.create(path, body, dryRun="All", fieldValidation="Strict")
            continue
        with pytest.raises(ApiError) as refusal:
            cluster.create(path, body, dryRun="All", fieldValidation="Strict")
        assert says in json.loads(str(refusal.value).partition(": ")[2])["message"], body
