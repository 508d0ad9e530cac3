"""A standby follows a request for a run only if it is forced."""

from basalt.api.duty import FORCE
from basalt.core.annotations import FIRST_CLAIM
from basalt.core.turn import View


def require_duty(view: View, token: str) -> None:
    """Raises ValueError to refuse the request."""
    if not view.is_on_duty(view.now) and not token.removeprefix(FIRST_CLAIM).startswith(FORCE):
        raise ValueError(
            "this cluster stands by; ask in the one that is on duty, "
            f"or force it with --force or a token that begins with {FORCE}"
        )
