"""What `find` admits."""

import pytest
from pydantic import ValidationError

from basalt.api.finders.find import Find

POSTGRES = {"url": "postgresql://app@db/shop", "query": "select 1 as id"}
HTTP = {"url": "http://orders/stuck", "headers": {"X-Team": "shop"}}


@pytest.mark.parametrize("find", [{"postgres": POSTGRES}, {"http": HTTP}])
def test_equal_finders_hash_alike(find):
    assert len({Find.model_validate(find), Find.model_validate(find)}) == 1


@pytest.mark.parametrize(
    "find",
    [
        {},
        {"postgres": POSTGRES, "http": HTTP},
        {"postgres": {"url": POSTGRES["url"]}},
        {"postgres": {"query": POSTGRES["query"]}},
        {"postgres": {**POSTGRES, "scanFunction": "scan"}},
        {"http": {**HTTP, "urlFrom": {"name": "a", "key": "b"}}},
    ],
)
def test_none_or_both_of_two_choices_is_a_conflict(find):
    with pytest.raises(ValidationError, match="SCHEDULE_CONFLICT"):
        Find.model_validate(find)


@pytest.mark.parametrize(
    "fields",
    [
        {"query": 7},
        {"query": "x" * 32_769},
        {"query": "select\0"},
        {"timeout": 30},
        {"url": "mysql://db"},
        {"query": None, "scanFunction": "a.b.c"},
        {"query": None, "scanFunction": 'a"b'},
    ],
)
def test_a_bad_value_is_refused_by_its_field(fields):
    with pytest.raises(ValidationError, match=f"postgres.{list(fields)[-1]}"):
        Find.model_validate({"postgres": {**POSTGRES, **fields}})
