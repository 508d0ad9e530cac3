"""The codes under which a bad definition is refused, shared by admission, status and the command line."""

from enum import StrEnum
from reprlib import Repr

_SHORT = Repr()
_SHORT.maxstring = 64
_SHORT.maxlevel = 1


class Code(StrEnum):
    """What kind of fault a definition has."""

    SCHEDULE_CONFLICT = "SCHEDULE_CONFLICT"
    SCHEDULE_INVALID_TIME = "SCHEDULE_INVALID_TIME"
    SCHEDULE_INVALID_INTERVAL = "SCHEDULE_INVALID_INTERVAL"
    SCHEDULE_INVALID_TIMEZONE = "SCHEDULE_INVALID_TIMEZONE"
    CRON_INVALID = "CRON_INVALID"
    CALENDAR_INVALID = "CALENDAR_INVALID"


class Invalid(ValueError):
    """A refused definition. `detail` names the field and says what to write instead."""

    def __init__(self, code: Code, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


def quoted(value: object) -> str:
    """A user's value as a message shows it: escaped, and cut short if it is long."""
    return _SHORT.repr(value)
