"""A small blocking client for the API server: raw JSON by path, safe to share between threads."""

import ssl
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import orjson
import urllib3

Json = dict[str, Any]


class ApiError(Exception):
    """The API server refused a request."""

    def __init__(self, request: str, status: int, body: str) -> None:
        super().__init__(f"{request} answered {status}: {body}")
        self.status = status


class Client:
    """Keyword arguments of each method become query parameters, as in `labelSelector="app=x"`."""

    def __init__(self, server: str, tls: ssl.SSLContext, authorization: str | None) -> None:
        self._server = server
        self._headers = {"Authorization": authorization} if authorization else {}
        self._pool = urllib3.PoolManager(ssl_context=tls, maxsize=32, retries=False, timeout=60)

    def get(self, path: str, **query: str) -> Json:
        return self.request("GET", path, **query)

    def list(self, path: str, **query: str) -> list[Json]:
        return [*self.get(path, **query)["items"]]

    def create(self, path: str, body: Json, **query: str) -> Json:
        return self.request("POST", path, body, **query)

    def patch(self, path: str, body: Json, **query: str) -> Json:
        return self.request("PATCH", path, body, "application/merge-patch+json", **query)

    def apply(self, path: str, body: Json, **query: str) -> Json:
        """Server-side apply. `path` names the object itself."""
        query = {"fieldManager": "basalt-sandbox", "force": "true", **query}
        return self.request("PATCH", path, body, "application/apply-patch+yaml", **query)

    def delete(self, path: str, **query: str) -> Json:
        """Delete as kubectl does: dependents follow in the background."""
        return self.request("DELETE", path, None, **{"propagationPolicy": "Background", **query})

    def exists(self, path: str) -> bool:
        try:
            self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return False
        return True

    def request(
        self, method: str, path: str, body: Any = None, media_type: str = "application/json", /, **query: str
    ) -> Json:
        response = self._pool.request(
            method,
            f"{self._server}{path}?{urlencode(query)}" if query else self._server + path,
            body=None if body is None else orjson.dumps(body),
            headers={**self._headers, "Content-Type": media_type},
        )
        if response.status >= 400:
            raise ApiError(f"{method} {path}", response.status, response.data.decode())
        answer: Json = orjson.loads(response.data)
        return answer

    def text(self, path: str) -> str:
        """A reply that is not JSON, such as a Pod's log. Empty if it is refused."""
        response = self._pool.request("GET", self._server + path, headers=self._headers)
        return response.data.decode(errors="replace") if response.status == 200 else ""

    def watch(self, path: str, **query: str) -> Iterator[Json]:
        """The events of one watch, until the server ends it."""
        url = f"{self._server}{path}?{urlencode({'watch': 'true', **query})}"
        with self._pool.request(
            "GET", url, headers=self._headers, preload_content=False, timeout=None
        ) as reply:
            if reply.status >= 400:
                raise ApiError(f"GET {path}", reply.status, reply.data.decode())
            yield from map(orjson.loads, reply)

    def health(self, url: str) -> str:
        """What a health endpoint in the sandbox says, or nothing if it is down or unhealthy."""
        try:
            response = self._pool.request("GET", url, timeout=5)
        except urllib3.exceptions.HTTPError:
            return ""
        return response.data.decode() if response.status == 200 else ""

    def close(self) -> None:
        self._pool.clear()
