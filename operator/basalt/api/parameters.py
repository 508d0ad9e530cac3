"""`spec.parameters`: named texts that every tick carries, and that a manual run may override."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from basalt.cadence.errors import quoted

MAX_PARAMETERS = 32
MAX_TOTAL = 8192
"""In characters. Status keeps the values of each run that overrides one."""

_NAME = r"^[A-Za-z][-A-Za-z0-9_]{0,62}$"
_BAD_NAME = "a parameter's name is a letter and up to 62 more letters, digits, - and _"


def variable(name: str) -> str:
    """The environment variable in which a Job gets a parameter."""
    return f"BASALT_PARAM_{name.upper().replace('-', '_')}"


def _checked(parameters: dict[str, str]) -> dict[str, str]:
    taken: dict[str, str] = {}
    for name in parameters:
        if not re.fullmatch(_NAME, name):
            raise ValueError(f"{quoted(name)} is not allowed: {_BAD_NAME}")
        if (other := taken.setdefault(variable(name), name)) != name:
            raise ValueError(f"{other} and {name} would both be {variable(name)}; rename one")
    if sum(map(len, parameters.values())) > MAX_TOTAL:
        raise ValueError(f"the values are longer than {MAX_TOTAL} characters in all")
    return parameters


Value = Annotated[str, Field(max_length=MAX_TOTAL, pattern=r"^[^\x00]*$")]
_GOOD_NAMES = {"rule": f"self.all(name, name.matches('{_NAME}'))", "message": _BAD_NAME}
Parameters = Annotated[
    dict[str, Value],
    Field(max_length=MAX_PARAMETERS, json_schema_extra={"x-kubernetes-validations": [{**_GOOD_NAMES}]}),
    AfterValidator(_checked),
]
