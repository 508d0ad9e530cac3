"""Keeping the page, which shows what the user's kubeconfig can read, from everybody else.

Other users of the machine, and other websites, lack the random key that begins every path. It is no cookie,
because a browser sends those to every port of a host. The checks of Host and Sec-Fetch-Site stop a website
that has rebound its name to loopback, or that has somehow learnt the key.
"""

import secrets

from aiohttp import web
from aiohttp.typedefs import Handler

HOST = "127.0.0.1"
_OWN_NAMES = (HOST, "localhost", "[::1]")
"""With any port, as an SSH tunnel may give another."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def _matches(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Access:
    def __init__(self) -> None:
        self.key = secrets.token_urlsafe(18)
        self.ticket: str | None = secrets.token_urlsafe(18)
        """Redirects to the key once. The browser gets this, as other users can read its arguments."""

    def _check(self, request: web.Request) -> None:
        host = request.headers.get("Host", "")
        if host not in _OWN_NAMES and host.rpartition(":")[0] not in _OWN_NAMES:
            raise web.HTTPForbidden(text="This page answers only as 127.0.0.1 or localhost.")
        first, _, rest = request.path.removeprefix("/").partition("/")
        if self.ticket and _matches(first, self.ticket):
            self.ticket = None
            raise web.HTTPSeeOther(f"/{self.key}/")
        if not _matches(first, self.key):
            raise web.HTTPForbidden(
                text="Open the whole address that `basalt ui` printed. Each start has a new one."
            )
        # A link from elsewhere, such as a terminal in a browser, may open the page. It cannot read it.
        opening = not rest and request.headers.get("Sec-Fetch-Dest") == "document"
        if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not opening:
            raise web.HTTPForbidden(text="This page answers no other website.")
        if request.path == f"/{self.key}":
            raise web.HTTPSeeOther(f"/{self.key}/")

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._check(request)
            response = await handler(request)
        except web.HTTPException as refusal:
            refusal.headers.update(_HEADERS)
            raise
        response.headers.update(_HEADERS)
        return response
