"""crds/ and schemas/ follow the models."""

import json
import subprocess
import sys
from pathlib import Path

from jsonschema import Draft7Validator

from basalt.api.kinds import CUSTOM_KINDS
from basalt.api.schemas.crd import definitions
from basalt.api.schemas.json_schemas import json_schemas
from rig.files import called

ROOT = Path(__file__).parents[3]


def test_generated_files_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/generate", tmp_path], check=True)
    written = [path.relative_to(tmp_path) for path in tmp_path.glob("*/*")]
    assert len(written) == 2 * len(CUSTOM_KINDS)
    assert [each for each in written if (tmp_path / each).read_text() != (ROOT / each).read_text()] == []


def test_each_crd_fits_in_the_annotation_of_a_client_side_apply():
    assert max(len(json.dumps(each)) for each in definitions()) < 200_000


def test_the_json_schema_takes_a_null_and_refuses_a_misspelt_field():
    validator = Draft7Validator(json_schemas()["schedule_v1.json"])
    assert validator.is_valid(called(every="month", dayOfMonth=3, catchUp=None))
    assert not validator.is_valid(called(every="day", timezone="UTC"))
