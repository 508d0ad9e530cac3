"""What a driver declares. The other layers ask these questions, and never which driver it is."""

from typing import TYPE_CHECKING, Any

from basalt.api.actions.broker_url import REDIS, SENTINEL
from basalt.api.conflicts import Condition, Conflict, is_in
from basalt.api.identity import DEFAULT_REGION

if TYPE_CHECKING:
    from basalt.api.actions.queue import Queue

DEFAULT = "stream"


def driver_is(*names: str, path: str = "driver") -> Condition:
    return is_in(path, names, default=DEFAULT)


class Driver:
    name: str
    title: str
    """What `kubectl explain` calls it."""
    schemes: tuple[str, ...]
    scheme_advice: tuple[str, ...]
    """Its part of the sentence that refuses a URL with another scheme."""
    shared_options: tuple[str, ...] = ()
    """The fields of `SharedOptions` that it takes."""
    own_options: type | None = None
    """A plain class with the fields that it adds to `options`."""
    needs: tuple[Conflict, ...] = ()
    """Fields of the queue that must be written, or left out."""
    conflicts: tuple[Conflict, ...] = ()
    """Values that the queue must not have."""
    has_result = False
    awaiting_conflicts: tuple[Conflict, ...] = ()
    """What a Schedule must not lack if it awaits the result. These paths start with `queue.`."""
    marked = False
    """Whether it launches through the mark in Redis."""
    hides_running_work = False
    """Whether a message that a worker has taken looks like one that was never sent."""
    has_python_workers = False
    """Python reads whole numbers of any size, and tells them from floats."""

    def takes(self, option: str) -> bool:
        return option in self.shared_options or hasattr(self.own_options, option)

    def check_url(self, queue: "Queue", text: str) -> None:
        """Raises BadUrl. A driver whose schemes `broker_url` does not know reads its URL itself."""
        queue.read_url(text)

    def why_refused(self, queue: "Queue") -> str | None:
        """Why the broker would refuse every message."""
        return None

    def region_in_url(self, queue: "Queue") -> str:
        """The AWS region of the spec's own URL, where an identity's token is exchanged."""
        return DEFAULT_REGION

    def retention_advice(self, options: Any) -> str | None:
        """What to set, if the queue keeps every finished message."""
        return None


class OnRedis(Driver):
    schemes: tuple[str, ...] = (*REDIS, *SENTINEL)
    scheme_advice: tuple[str, ...] = ("redis://, valkey:// or sentinel:// for Redis",)
    shared_options: tuple[str, ...] = ("master_name", "sentinel_password_from")
    has_result = marked = True
