"""A driver that exists only in the tests. Its broker is a web service that files tickets."""

from pydantic import Field

from basalt.api.actions.url_parameters import BadUrl
from basalt.api.conflicts import Conflict, has
from basalt.api.drivers.driver import Driver, driver_is


class Options:
    desk: int | None = Field(default=None, ge=1)
    """tickets: the desk that serves them."""


class Tickets(Driver):
    name, title = "tickets", "a ticket service"
    schemes, scheme_advice = ("tickets",), ("tickets:// for driver tickets",)
    own_options, shared_options = Options, ("priority",)
    needs = (Conflict(driver_is(name) & ~has("task"), "driver tickets needs task"),)
    has_result = True
    awaiting_conflicts = (
        Conflict(driver_is(name, path="queue.driver") & ~has("queue.options.desk"), "which needs a desk"),
    )

    def check_url(self, queue, text):
        if "?" in text:
            raise BadUrl("has a query")
