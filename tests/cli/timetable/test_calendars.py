"""The offline commands take Calendars from the files that they are given."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from rig.files import basalt, called

PAYROLL = Path(__file__).parents[3] / "examples/payroll"


def calendar(namespace=None, **spec):
    metadata = {"name": "office", **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": "basalt.dev/v1", "kind": "Calendar", "metadata": metadata, "spec": spec}


def run(command, *objects):
    return basalt(*command.split(), stdin=yaml.safe_dump_all(objects))


def coming(*objects):
    done = run("next --from 2027-12-23T12:00:00Z --count 2 -o json", *objects)
    return [slot[:10] for slot in json.loads(done.stdout)[0]["next"]]


def test_the_preview_follows_the_calendar_wherever_it_stands_in_the_files():
    daily, office = called(at="09:00", calendar="office"), calendar(publicHolidays=["US"])
    assert coming(daily, office) == coming(office, daily) == ["2027-12-27", "2027-12-28"]
    assert json.loads(run("due --at 2027-12-24T09:00:00Z -o json", daily, office).stdout) == []
    assert "busiest second launches 0" in run("timeline --from 2027-12-24T00:00:00Z", daily, office).stdout


def test_a_calendar_is_found_by_its_namespace():
    both = calendar("shared", weekend=[]), calendar("default")
    assert coming(called(at="09:00", calendar="shared/office"), *both) == ["2027-12-24", "2027-12-25"]
    assert coming(called(at="09:00", calendar="office"), *both) == ["2027-12-24", "2027-12-27"]


def test_the_payroll_example_pays_before_christmas():
    assert coming(*yaml.safe_load_all((PAYROLL / "payroll.yaml").read_text())) == ["2027-12-23", "2028-01-31"]


def test_without_its_calendar_an_object_has_no_preview_but_is_valid():
    daily = called(at="09:00", calendar="office"), calendar("other")
    preview, verdict = run("next", *daily), run("validate", *daily)
    assert (preview.exit_code, preview.stdout, verdict.exit_code) == (1, "", 0)
    assert "Calendar default/office is not in the files" in preview.stderr
    assert "warning: calendar: Calendar default/office is not in the files" in verdict.stdout
    assert "2 valid objects" in verdict.stdout


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ({"publicHolidays": ["de-by"]}, "the nearest is DE-BY"),
        ({"publicHolidays": ["utils"]}, "CALENDAR_INVALID"),
        ({"publicHolidays": [False]}, 'write "NO" in quotes'),
        ({"publicHolidays": ["DE"] * 17}, "at most 16"),
        ({"weekend": ["sa"]}, "weekend: 'sa' is not a weekday"),
        ({"closed": ["2027-12-31/2027-12-27"]}, "closed: 2027-12-31/2027-12-27 is reversed"),
        ({"open": ["2027-02-30"]}, "open: '2027-02-30' is not a day"),
        ({"holidays": ["DE"]}, "did you mean publicHolidays?"),
    ],
)
def test_a_fault_in_a_calendar_is_named(spec, advice):
    done = run("validate", calendar(**spec))
    assert (done.exit_code, advice in done.stdout) == (1, True), done.stdout


def test_validate_warns_of_a_cadence_that_will_never_run():
    done = run(
        "validate", called(every="week", calendar="office"), calendar(), called(once="2020-01-01T00:00")
    )
    assert "office closes every day" in done.stdout
    assert "once: no slot is left" in done.stdout


def test_holiday_data_is_loaded_only_for_a_calendar_that_names_a_code():
    program = """
import sys
import basalt.runtime.replica
from basalt.api.calendar import CalendarSpec
for codes in ([], ["DE"]):
    CalendarSpec.model_validate({"publicHolidays": codes}).open_days
    print("holidays" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]
