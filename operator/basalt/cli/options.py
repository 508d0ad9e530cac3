"""The options that several commands share."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from basalt.api.instant import instant
from basalt.api.signatures import MAX_REASON
from basalt.cadence import duration
from basalt.cadence.slots import HORIZON
from basalt.cadence.zones import DAY


class Moment(click.ParamType[int]):
    """An RFC 3339 instant, or `now`, as whole Unix seconds."""

    name = "instant"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            seconds = time.time() if value == "now" else instant(value)
        except ValueError:
            self.fail(f"{value!r} is no instant; write the likes of 2027-06-01T09:00:00Z, with Z or +02:00")
        if not 0 <= seconds < HORIZON - 2 * DAY:
            self.fail(f"{value!r} is outside the years 1970 to 9998")
        return int(seconds)


class Span(click.ParamType[float]):
    """A duration above zero, as seconds."""

    name = "duration"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            seconds = duration.parse(value)
        except ValueError as error:
            self.fail(str(error))
        return seconds or self.fail("write a duration above zero")


def filenames(required: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    path, default = click.Path(allow_dash=True, readable=False), "" if required else " Default: the cluster."
    words = f"A file, a folder, or - for standard input. Repeatable.{default}"
    return click.option("-f", "--filename", "files", multiple=True, required=required, type=path, help=words)


files = filenames(required=True)


def _one_line(_context: click.Context, _option: click.Parameter, text: str) -> str:
    if len(text) > MAX_REASON or not text.isprintable():
        raise click.BadParameter(f"write one line of up to {MAX_REASON} characters")
    return text


reason = click.option("--reason", default="", callback=_one_line, help="Why. It is recorded with your name.")
wait = click.option("--wait", is_flag=True, help="Follow the run, and exit with 0 only if it succeeds.")
run = click.option("--run", "wanted", metavar="ID", help="That run, by its id, its Job or its slot.")
namespace = click.option(
    "-n", "--namespace", default="default", help="The namespace of objects that name none, for their spread."
)
output = click.option(
    "-o", "--output", "form", type=click.Choice(["json", "yaml"]), help="Print in this format."
)
start = click.option("--from", "start", type=Moment(), default="now", help="Begin after this. Default: now.")
since = click.option(
    "--since", type=Span(), default="12h", help="How far back to look for what is over. Default: 12h."
)


def _as_values(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


parameters = click.option(
    "--param",
    "values",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_as_values,
    help="Override a parameter. Repeatable.",
)


def item(command: Callable[..., None]) -> Callable[..., None]:
    """Add --item and --tenant, and hand them to the command as `item`, as a request names a row."""

    @click.option("--item", "key", metavar="ID", help="Only this row of a Schedule with forEach.")
    @click.option("--tenant", metavar="ID", help="The row's tenant, if several have a row with that id.")
    @wraps(command)
    def with_item(*args: Any, key: str | None, tenant: str | None, **rest: Any) -> None:
        if key == "" or (key is None and tenant is not None):
            raise click.UsageError("Give the row's id with --item.")
        of_tenant = {} if tenant is None else {"tenantId": tenant}
        command(*args, item=None if key is None else {"id": key, **of_tenant}, **rest)

    return with_item
