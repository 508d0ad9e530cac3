"""validate, next, due and timeline, on files."""

import json

import pytest

from basalt.core.identity import spread_offset
from rig.files import CALL, FILES, GOOD, HEAD, as_list, basalt, called, schedule
from rig.simulation.simulation import JOB

FROM = "--from=2027-03-01T00:00:00Z"


@pytest.mark.parametrize(("text", "fault"), FILES.values(), ids=FILES)
def test_validate_reads_files_as_people_save_them(text, fault):
    done = basalt("validate", stdin=text)
    assert done.exit_code == (1 if fault else 0)
    assert (fault or "0 faults") in done.stdout


def test_validate_reports_every_fault_of_an_object():
    said = basalt("validate", stdin=HEAD + "  every: 5m\n  at: 1:00\n  catchup: All\n").stdout
    assert ":6: Schedule a: SCHEDULE_CONFLICT: at does not go" in said
    assert "did you mean catchUp?" in said
    assert "exactly one action" in said


@pytest.mark.parametrize(
    "source", [schedule(fromCronJob={}, catchup="All"), schedule(kind="Calendar", weekends=["sat"])]
)
def test_a_typo_brings_no_false_fault_to_a_spec_that_needs_no_frequency(source):
    assert "1 fault," in basalt("validate", stdin=json.dumps(source)).stdout


def test_validate_passes_over_another_projects_schedule():
    done = basalt("validate", stdin=HEAD.replace("basalt.dev", "velero.io"))
    assert (done.exit_code, "1 of other kinds" in done.stdout) == (0, True)


def test_validate_refuses_a_job_without_containers():
    done = basalt("validate", stdin=json.dumps(schedule(at="1:00", jobTemplate={"spec": {}})))
    assert "at least one container" in done.stdout


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("[" * 200 + "]" * 200, "nested more than"),
        ("a: &a0 x\n" + "".join(f"b{n}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases expand"),
    ],
    ids=["nesting", "aliases"],
)
def test_input_past_a_limit_is_refused(text, limit):
    assert limit in basalt("validate", stdin=text).stdout


def test_next_is_strictly_after_and_empty_while_suspended():
    text = as_list([called(every="day"), called("b", every="day", suspend=True)])
    assert json.loads(basalt("next", FROM, "--count=1", "-ojson", stdin=text).stdout) == [
        {"name": "a", "next": ["2027-03-02T00:00:00Z"]},
        {"name": "b", "suspended": True, "next": []},
    ]


def test_next_prints_no_slots_if_a_file_has_a_fault():
    done = basalt("next", stdin=GOOD + "---\n" + HEAD + CALL)
    assert (done.exit_code, done.stdout) == (1, "")


def test_due_goes_by_the_slot_and_shows_the_spread():
    text = as_list(
        [called(at="9:00", spread="1h"), called("b", at="9:01"), called("c", at="9:00", suspend=True)]
    )
    assert json.loads(basalt("due", "--at=2027-03-01T10:00:00+01:00", "-ojson", stdin=text).stdout) == [
        {"name": "a", "spreadSeconds": spread_offset("default", "a", 3600)}
    ]


def test_the_spread_that_timeline_suggests_removes_the_herd():
    def drawn(**spread):
        return basalt(
            "timeline", FROM, stdin=as_list(called(f"s{n}", at="3:00", **spread) for n in range(200))
        )

    said = drawn().stdout
    assert "200 at once at 2027-03-01T03:00:00Z" in said
    assert "No herds" in drawn(spread=said.split("spread: ")[1].split()[0]).stdout


def test_timeline_says_which_jobs_of_a_herd_are_staged_and_why_not_the_others():
    def job(name, template=JOB, **fields):
        body = called(name, at="3:00", **fields)
        return {**body, "spec": {"at": "3:00", "jobTemplate": template, **fields}}

    suspended = {"spec": {**JOB["spec"], "suspend": True}}
    odd = [job("off", stageAhead="0s"), job("suspended", suspended)]
    said = basalt("timeline", FROM, stdin=as_list([*(job(f"s{n}") for n in range(58)), *odd])).stdout
    assert "staged: 58, up to 20s ahead" in said
    assert "not staged: 1, as stageAhead is 0s" in said and "not staged: 1, as the Job is suspended" in said
    few = basalt("timeline", FROM, stdin=as_list(job(f"s{n}") for n in range(12))).stdout
    assert "not staged: 12, as the Job controller keeps up" in few


@pytest.mark.parametrize(
    ("cron", "warning"),
    [
        ("0 45 9 ? * 6L", "Quartz"),
        ("CRON_TZ=UTC 0 0 9 ? * 2-6", "Quartz"),
        ("45 9 ? * 6#3", "Quartz"),
        ("0 12 * * ? *", "EventBridge"),
        ("0 18 ? * 2-6 *", "EventBridge"),
        ("0 18 1-7 * tue", "Celery"),
        ("0 0 18 */2 * 1", "Celery"),
        ("0 45 9 * * 6L", None),
        ("0 0 9 ? * MON-FRI", None),
        ("0 0 9 1 * ?", None),
        ("0 9 ? * 1-5", None),
        ("@every 90m", None),
    ],
)
def test_an_expression_that_another_dialect_reads_otherwise_gets_a_warning(cron, warning):
    text = as_list([called(cron=cron), called("b", crons=["@daily", cron])])
    for command in ("validate", "next"):
        done = basalt(command, stdin=text)
        warnings = [line for line in done.output.splitlines() if "warning:" in line]
        assert done.exit_code == 0
        assert [warning in line for line in warnings] == ([True, True] if warning else [])


def on_folder(command, folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return basalt(command, "-f", str(folder), stdin="")


@pytest.mark.parametrize("command", ["validate", "next", "import"])
@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("kustomization.yaml", "patches: [{path: patch.yaml}]", "kubectl kustomize"),
        ("kustomization.yml", "configMapGenerator: [{name: a, files: [ops.json]}]", "kubectl kustomize"),
        ("Kustomization", "kind: Component\npatchesStrategicMerge: [patch.yaml]", "kubectl kustomize"),
        ("Chart.yaml", "apiVersion: v2\nname: a", "helm template"),
    ],
)
def test_a_folder_that_must_be_rendered_has_that_as_its_only_fault(tmp_path, command, name, text, advice):
    files = {f"app/{name}": text, "app/patch.yaml": HEAD + "  suspend: true", "app/more/ops.json": "[1]"}
    done = on_folder(command, tmp_path, files)
    assert done.exit_code == 1
    assert f"{advice} {tmp_path}/app" in done.output
    assert "patch.yaml" not in done.output and "ops.json" not in done.output


def test_a_kustomization_that_only_lists_whole_objects_is_read_with_a_warning(tmp_path):
    done = on_folder("validate", tmp_path, {"kustomization.yaml": "resources: [a.yaml]", "a.yaml": GOOD})
    assert done.exit_code == 0
    assert "1 valid object" in done.stdout and "kubectl kustomize" in done.stdout


def test_import_names_the_templates_of_a_folder_that_it_does_not_read(tmp_path):
    assert "job.yaml.j2: warning" in on_folder("import", tmp_path, {"job.yaml.j2": "{{ a }}"}).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [(GOOD.replace(": ", ":\xa0", 1), "non-breaking space"), (GOOD.replace("  at", "\tat"), "not tabs")],
)
def test_a_syntax_error_names_a_character_that_looks_like_a_space(text, cause):
    assert cause in basalt("validate", stdin=text).stdout
