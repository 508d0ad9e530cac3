"""What the commands say of a Schedule with `forEach`."""

import json

from rig import scenes


def test_status_shows_the_slot_that_is_going_out_and_the_bad_rows(room, basalt):
    room.put(scenes.with_rows())
    assert "rows: 41,000 of 96,210." in basalt("status", code=1).stdout
    found = json.loads(basalt("status", "-ojson", code=1).stdout)
    assert [(each["done"], each["total"]) for each in found["goingOut"]] == [(41_000, 96_210)]
    (bad,) = (each["message"] for each in found["concerns"] if each["reason"] == "BadRows")
    assert "3 rows cannot be served; row 9 of tenant acme: time_zone: 'Mars'" in bad


def test_rows_that_failed_need_a_person_until_their_own_slot_has_been_run_again(room, basalt):
    body = scenes.with_rows()
    status = body["status"]
    status["rows"] = {"ownTimes": True}
    room.put(body)
    slot = status["recentRuns"][1]["scheduledAt"]
    assert f"basalt retry digest -n shop --run {slot}" in basalt("status", code=1).stdout

    del status["ledger"]["unfinished"]
    room.put(body)
    assert "Recovered" in basalt("status").stdout


def test_a_source_that_cannot_be_read_gets_no_all_clear(room, basalt):
    body = scenes.with_rows()
    body["status"]["rows"] = {"unreadable": "the server refused the connection"}
    room.put(body)
    assert "FindFailed: the server refused" in basalt("status", code=1).stdout


def test_history_has_each_runs_progress_or_counts_and_names_the_rows_that_failed(room, basalt):
    room.put(scenes.with_rows(failed_row="\x1b[2J"))
    printed = basalt("history", "digest").stdout
    for words in "41,000 of 96,210", "12,408 sent", "99 sent, 1 failed", r"row \x1b[2J: its payload":
        assert words in printed


def test_item_is_refused_for_a_schedule_with_no_rows_before_anything_is_written(room, basalt):
    room.put(*scenes.crowd(1))
    for verb in "run", "next":
        assert "has no forEach" in basalt(verb, "job-00000", "-nteam-00", "--item=1", code=1).stderr
    assert room.methods == {"GET"}


def test_a_backfill_of_every_row_needs_a_confirmation(room, basalt):
    room.put(scenes.with_rows())
    said = basalt("backfill", "digest", "--from=2027-01-01T00:00:00Z", "--to=now", code=1).stderr
    assert "each row's own slots" in said and "add --yes" in said


def test_logs_takes_the_pod_of_a_row_that_failed(room, basalt):
    body = scenes.with_rows()
    failed = body["status"]["recentRuns"][1]
    pods = [scenes.pod_of(body, {**failed, "runId": f"{failed['runId']}-{n:016}"}, n % 2) for n in range(3)]
    for number, pod in enumerate(pods):
        pod["metadata"]["labels"]["basalt/schedule"] = "digest"
        pod["status"]["phase"] = "Failed" if number % 2 else "Succeeded"
        room.logs[pod["metadata"]["name"]] = f"row {number}\n".encode()
    room.put(body, *pods)
    assert basalt("logs", "digest", "--failed").stdout == "row 1\n"
