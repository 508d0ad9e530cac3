"""A value that cannot work is refused by `kubectl apply` and by `basalt validate`, in the same words."""

import json

import yaml

from basalt.api.notices import OWN_LABELS
from rig.files import basalt, schedule

CALL = {"http": {"url": "http://a"}}
DAILY = {"every": "day", **CALL}
ONCE = {"once": "2090-01-01T00:00:00Z", **CALL}
QUEUE = {"name": "q", "url": "redis://r", "driver": "bullmq", "task": "t"}
BOTH = {"finishWithin": "4h", "pauseAfterFailures": 3}
THRICE = {"retry": {"attempts": 3}}

ABOVE_MAX = "delay (by default 1m) is above maxDelay (by default 1h); lower delay, or raise maxDelay"
SPREAD = "spread is above finishWithin, so a slot may be late before it is due; lower spread"
UNREADABLE = "is not a duration; write one such as 90s, 1h30m or 2d"
NAME = "a label's name is a letter and up to 62 more letters, digits and _"
VALUE = "write a label's value as one line of text that is not empty"
RUNBOOK = "write an http:// or https:// URL, and percent-encode any space, quote, backslash, <, >, |"
URLS = ("wiki/pay", "javascript:x", "https://", *(f"https://a/{mark}" for mark in ' \n"\\<>|`é'))

DURATIONS = [
    *((text, UNREADABLE) for text in ("5 minutes", "300", "1w", "-1m", "1..2s", "1s" * 17)),
    ("0s", "write a duration above zero, or leave the field out"),
    ("36500.5d", "is too long a duration; write at most 36500d"),
]
PAUSES = [
    ({}, None),
    ({"attempts": 100, "delay": "1h"}, None),
    ({"attempts": 0}, "write 1 or more"),
    ({"attempts": 101}, "write 100 or less"),
    *(({field: text}, words) for field in ("delay", "maxDelay") for text, words in DURATIONS),
    *(
        ({"delay": delay, "maxDelay": limit}, None)
        for pair in (
            ("500ms", ".5s"),
            ("36h", "1d12h"),
            ("0.5d", "12h"),
            ("1.1h", "66m"),
            ("1s" * 16, "16.s"),
        )
        for delay, limit in (pair, reversed(pair))
    ),
    ({"delay": "1ns1us1µs", "maxDelay": "36500d"}, None),
    *(({"delay": text}, ABOVE_MAX) for text in ("1h0m1s", "0.5d", "100000s")),
    ({"maxDelay": "30s"}, ABOVE_MAX),
    *(
        ({"delay": delay, "maxDelay": limit}, ABOVE_MAX)
        for delay, limit in (("13h", "0.5d"), ("2d", "1d23.5h"), ("1h1d", "1d"), ("501ms", "0.5s"))
    ),
]
NOTICES = [
    ({}, None),
    ({"afterFailures": 1000, "severity": "info", "runbook": "http://[::1]/a_b?c={d}&e=%20'#f"}, None),
    ({"labels": {"team": '<!here> {{ "Łódź" }}', "Cost_centre2": "7"}}, None),
    ({"runbook": "http://" + "a" * 493, "labels": {f"k{n}": "é" * 128 for n in range(16)}}, None),
    ({"afterFailures": 0}, "write 1 or more"),
    ({"afterFailures": 1001}, "write 1,000 or less"),
    ({"severity": "Critical"}, "write one of critical, error, warning, info"),
    ({"severity": "a" * 64}, "is too long; write at most 63 characters"),
    *(({"runbook": url}, RUNBOOK) for url in URLS),
    ({"runbook": "http://" + "a" * 494}, "is too long; write at most 500 characters"),
    *(({"labels": {name: "a"}}, NAME) for name in ("cost-centre", "__name__", "a" * 64, "a\n")),
    *(({"labels": {"team": value}}, VALUE) for value in ("", "a\n", "a\0")),
    ({"labels": {"team": "a" * 129}}, "is too long; write at most 128 characters"),
    ({"labels": {f"k{n}": "a" for n in range(17)}}, "has too many entries; write at most 16"),
    *(({"labels": {name: "a"}}, f"sets the labels {', '.join(OWN_LABELS)} itself") for name in OWN_LABELS),
]
KINDS = {
    "Schedule": DAILY,
    "Reconciler": {"every": "day", "find": CALL, "redispatch": CALL},
    "ScheduleGroup": {"selector": {}, "onFailure": CALL},
}


def queued(**more):
    return {"every": "day", "queue": QUEUE | more}


SCHEDULES = [
    *((DAILY | {"retry": {"attempts": 3, **retry}}, words) for retry, words in PAUSES),
    (
        queued() | THRICE,
        "retry sees no failure of a queue whose result is not awaited; set queue.awaitResult",
    ),
    *((DAILY | {"finishWithin": text}, words) for text, words in DURATIONS),
    (DAILY | {"finishWithin": "1d", "spread": "23h"}, None),
    (DAILY | {"finishWithin": "30m", "spread": "1h"}, SPREAD),
    (DAILY | {"finishWithin": "0.25d", "spread": "0.3d"}, SPREAD),
    (DAILY | {"pauseAfterFailures": 1000}, None),
    (DAILY | {"pauseAfterFailures": 0}, "write 1 or more"),
    (DAILY | {"pauseAfterFailures": 1001}, "write 1,000 or less"),
    (ONCE | BOTH, "pauseAfterFailures means nothing with once, which has no later slot; remove it"),
    (ONCE | {"notices": {"afterFailures": 1}}, None),
    (ONCE | {"notices": {"afterFailures": 2}}, "once has a single slot, so its failure would never be told"),
    (queued() | {"finishWithin": "4h"}, "finishWithin needs queue.awaitResult: true to wait for the worker"),
    (queued(awaitResult=False) | {"finishWithin": "4h"}, None),
    (queued(awaitResult=False) | BOTH, "pauseAfterFailures sees no failure of a queue that is not awaited"),
    (queued(awaitResult=True) | BOTH | THRICE, None),
    (queued() | BOTH | {"timeout": "1h"}, None),
    (queued() | BOTH | {"forEach": CALL}, None),
]
CASES = [
    *(("Schedule", spec, words) for spec, words in SCHEDULES),
    *((kind, spec | {"notices": each}, words) for kind, spec in KINDS.items() for each, words in NOTICES),
]
OBJECTS = [(schedule(f"case-{n}", kind, **spec), words) for n, (kind, spec, words) in enumerate(CASES)]


def test_validate_says_what_is_wrong():
    for body, words in OBJECTS:
        done = basalt("validate", stdin=json.dumps(body))
        assert done.exit_code == bool(words) and (words or "") in done.stdout, (body, done.stdout)


def test_kubectl_apply_says_the_same(cluster, namespace):
    text = yaml.safe_dump_all(body for body, _ in OBJECTS)
    options = "-n", namespace, "--server-side", "--dry-run=server", "--validate=strict", "-o", "name"
    done = cluster.kubectl("apply", *options, "-f-", stdin=text, check=False)

    admitted = {line.rpartition("/")[2] for line in done.stdout.split()}
    refusals = dict(each.split('" is invalid:', 1) for each in done.stderr.split(' "case-')[1:])
    for number, (body, words) in enumerate(OBJECTS):
        said = refusals.get(str(number), "")
        assert words in said if words else f"case-{number}" in admitted, (body, said)
        assert not any(each in said for each in ("in body should", "Too long", "Too many", "evaluating")), (
            said
        )
