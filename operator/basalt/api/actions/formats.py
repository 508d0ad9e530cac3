"""The bodies that an `http` action can send, and the receivers that are known by their URLs."""

import re
from enum import StrEnum
from urllib.parse import urlsplit


class Format(StrEnum):
    BASALT = "basalt"
    RAW = "raw"
    SLACK = "slack"
    TEAMS = "teams"
    DISCORD = "discord"
    PAGERDUTY = "pagerduty"
    ALERTMANAGER = "alertmanager"


_URLS = {
    # Slack's workflows, under /workflows and /triggers, read the tick's own fields.
    Format.SLACK: r"hooks\.slack(-gov)?\.com/services/.+",
    Format.TEAMS: (
        r"[^/]+\.(webhook\.office\.com|logic\.azure\.com/workflows|powerplatform\.com/powerautomate)/.+"
    ),
    # With /slack at its end, the URL takes the `text` that Basalt's own format has.
    Format.DISCORD: r"(\w+\.)?discord(app)?\.com/api(/v\d+)?/webhooks/\d+/[^/]+/?",
    Format.PAGERDUTY: r"events\.(eu\.)?pagerduty\.com/v2/enqueue/?",
    Format.ALERTMANAGER: r".+/api/v2/alerts/?",
}
RECEIVERS = tuple(_URLS)
"""The formats of chats and pagers. They tell of a run, so only a hook can have one."""
PAGERS = frozenset({Format.PAGERDUTY, Format.ALERTMANAGER})
"""These keep incidents, and are told of those in place of each failure."""
CHATS = frozenset(RECEIVERS) - PAGERS


def format_at(url: str) -> Format:
    """The format for a hook that names none."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return Format.BASALT
    place = (parts.hostname or "").removesuffix(".") + parts.path
    return next((name for name, pattern in _URLS.items() if re.fullmatch(pattern, place)), Format.BASALT)
