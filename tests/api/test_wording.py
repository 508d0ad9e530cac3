"""Whatever is written in any field, the fault is told in Basalt's own words."""

import json
import re

import pytest
from pydantic import ValidationError

from basalt.api.envelope import Envelope
from basalt.api.kinds import SPECS
from basalt.api.spec_errors import NO_WORDS, spec_errors
from rig.files import basalt, called

WRONG = (
    *(True, -1, 0, 1.5, 10**12, 10**30, float("inf"), None),
    *("", "a", "A/b c!", "\0\n", "é", "\ud800", "a" * 40_000, "9" * 5000),
    *([], [[]], ["a"] * 1001, [1] * 1001, {}, {1: 1}, {"A/b c!": "a"}, {f"k{n}": "a" for n in range(300)}),
)
FOREIGN = re.compile(
    r"Input should|should (have|match|be)|Value error|after validation|\[key\]|Exceeds the limit|codec"
)


def documents(schema, definitions):
    """Each has one wrong value, in some field at some depth."""
    yield from WRONG
    for option in schema.get("anyOf", [schema]):
        option = definitions[option["$ref"].rpartition("/")[2]] if "$ref" in option else option
        if option.get("seen"):
            continue
        option["seen"] = "properties" in option
        for name, inner in option.get("properties", {}).items():
            yield from ({name: each} for each in documents(inner, definitions))
        if "items" in option:
            yield from ([each] for each in documents(option["items"], definitions))
        for inner in (option.get("additionalProperties"), *option.get("patternProperties", {}).values()):
            if isinstance(inner, dict):
                yield from ({"a": each} for each in documents(inner, definitions))


def messages(model):
    schema = model.model_json_schema()
    for document in documents(schema, schema.get("$defs", {})):
        try:
            model.model_validate(document)
        except ValidationError as error:
            yield from (fault.message for fault in spec_errors(error))


@pytest.mark.parametrize("model", [*SPECS.values(), Envelope], ids=lambda model: model.__name__)
def test_no_field_is_refused_in_a_librarys_words(model):
    found = set(messages(model))
    assert len(found) > 20
    assert [each for each in found if NO_WORDS in each or FOREIGN.search(each)] == []


@pytest.mark.parametrize(
    ("after", "rule"),
    [
        (["data/extract"], "spec.after.0: write the name of an object in the same namespace"),
        ([f"step-{n}" for n in range(33)], "spec.after: has too many entries; write at most 32"),
        ([], "spec.after: is empty"),
    ],
)
def test_a_wrong_after_gets_one_sentence_that_names_the_rule(after, rule):
    done = basalt("validate", stdin=json.dumps(called(at="09:00", after=after)))
    assert rule in done.stdout and "1 fault," in done.stdout
