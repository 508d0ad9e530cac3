"""From an expression and a zone to slots. Instants are whole Unix seconds."""

from basalt.cadence.definition import cadence_of, with_calendar
from basalt.cadence.fields import Fields
from basalt.cadence.slots import Cadence

__all__ = ["Cadence", "Fields", "cadence_of", "with_calendar"]
