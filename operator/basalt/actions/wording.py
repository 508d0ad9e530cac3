"""A notice as one sentence for people, in which users' text cannot mention, link or format."""

import html
from collections.abc import Callable

from basalt.api.instant import stamp
from basalt.core.launch import Launch

_MAX_ITEM = 200
_MAX_MESSAGE = 2000
_LOOK_ALIKES = str.maketrans(
    "<>`", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}'"
)


def _one_line(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.split())


def _unlinked(text: str) -> str:
    """Receivers make a link of any URL that they find, some even of one that is set as code."""
    return text.replace("://", "[:]//")


def as_text(text: str) -> str:
    """For a field that is not read as Markdown. Angle brackets would make a mention or a tag."""
    return _unlinked(_one_line(text)).translate(_LOOK_ALIKES)


def as_code(text: str) -> str:
    """For Slack's markup, and whatever imitates it."""
    return "`{}`".format(html.escape(_one_line(text).replace("`", "'"), quote=False))


def as_unlinked_code(text: str) -> str:
    return as_code(_unlinked(text))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def tags(launch: Launch, quote: Callable[[str], str]) -> list[str]:
    """The severity and the labels of a failure, for a chat."""
    if not (launch.routing and launch.failure) or launch.recovered:
        return []
    named = {"severity": launch.routing.severity, **(launch.routing.labels or {})}
    return [quote(f"{name}={value}") for name, value in named.items() if value]


def runbook(launch: Launch) -> str | None:
    """Good news needs none."""
    return launch.routing.runbook if launch.routing and launch.failure and not launch.recovered else None


def sentence(launch: Launch, quote: Callable[[str], str], max_message: int = _MAX_MESSAGE) -> str:
    """`quote` is applied to whatever users or their programs wrote."""
    owner, failure, result = launch.owner, launch.failure, launch.result
    name, run = (
        f"{owner.kind} {quote(f'{owner.namespace}/{owner.name}')}",
        f"run for {stamp(launch.scheduled_at)}",
    )
    if launch.routing and launch.routing.cluster_name:
        name += f" in cluster {quote(launch.routing.cluster_name)}"
    if failure:
        item = f", item {quote(launch.item.id[:_MAX_ITEM])}" if launch.item else ""
        times = f" ({failure.count} times)" if failure.count > 1 else ""
        message = f": {quote(_cut(failure.message, max_message))}" if failure.message else ""
        since = " has recovered. Before that" if launch.recovered else ""
        return f"{name}{since}, {run}{item}: {failure.reason}{times}{message}"
    if launch.recovered:
        return f"{name} has recovered"
    if result is None:
        return f"{name}, {run}: succeeded"
    counts = f"found {result.found}, dispatched {result.redispatched} again, {result.failed} failed"
    return f"{name}, {run}: {f'{result.reason}: ' if result.reason else ''}{counts}"
