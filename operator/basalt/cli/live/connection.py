"""A command's connection to a cluster: blocking calls bounded in time, and a sentence for each failure."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import aiohttp
import click
import orjson

from basalt.api import status
from basalt.api.names import Kind
from basalt.cadence.errors import quoted
from basalt.cli.manifests.objects import printable
from basalt.cluster import credentials, decoding
from basalt.cluster.client import MERGE_PATCH, Api, ApiError, Json, Login
from basalt.cluster.resources import CRON_JOBS, KINDS, Resource

TIMEOUT = 20
QUIET = 2
"""How many seconds a watch stays open if no event comes."""
OUTAGE = 60
"""For how many seconds a command that follows an object retries while the API server is unreachable."""
_NAMED = 30
_NAME = re.compile(r"[a-z0-9][-a-z0-9.]{0,252}")
_KIND_OF: dict[Resource, str] = {CRON_JOBS: "CronJob", **{each: kind.value for kind, each in KINDS.items()}}


class CommandError(click.ClickException):
    """Ends the command with one sentence and exit code 1."""

    def __init__(self, sentence: str) -> None:
        super().__init__(printable(sentence))


def status_of(body: Json) -> status.Status:
    return status.load(orjson.dumps(body.get("status") or {}))


def title(body: Json, with_namespace: bool = False) -> str:
    """The object's name as `basalt run` accepts it: `NAME` or `reconciler:NAME`."""
    metadata, prefix = body["metadata"], "reconciler:" if body["kind"] == Kind.RECONCILER else ""
    return f"{prefix}{metadata['namespace'] + '/' if with_namespace else ''}{metadata['name']}"


def _path(body: Json, named: bool = True) -> str:
    metadata = body["metadata"]
    return KINDS[Kind(body["kind"])].path(metadata["namespace"], metadata["name"] if named else None)


def explain(error: ApiError) -> str:
    match error.status:
        case 401:
            return "the cluster refused your credentials; log in again, or choose another --context"
        case 403:
            return f"you lack a permission: {error}"
        case _:
            return str(error)


class Cluster:
    def __init__(self, runner: asyncio.Runner, api: Api, namespace: str | None) -> None:
        self._run, self._api = runner.run, api
        self.namespace = namespace
        """None stands for all namespaces."""

    def items(self, path: str, **selectors: str) -> list[Json]:
        return self._run(self._api.list(path, **selectors))

    def of_kind(self, resource: Resource) -> list[Json]:
        implied = {"apiVersion": f"{resource.group}/{resource.version}", "kind": _KIND_OF[resource]}
        return [implied | item for item in self.items(resource.path(self.namespace))]

    def objects(self) -> list[Json]:
        """The Schedules and Reconcilers. A cluster may have the CRD of only one of them."""
        found, missing = [], []
        for resource in KINDS.values():
            try:
                found += self.of_kind(resource)
            except ApiError as error:
                if error.status != 404:
                    raise
                missing.append(resource)
        if len(missing) == len(KINDS):
            server = self._api.login.credentials.server
            raise CommandError(f"the cluster at {server} has no CRD {missing[0]}; install Basalt there")
        return found

    def find(self, wanted: str) -> Json:
        """The object that `NAME` or `reconciler:NAME` stands for."""
        prefix, _, name = wanted.rpartition(":")
        kind = {"": Kind.SCHEDULE, **{each.lower(): each for each in Kind}}.get(prefix.lower())
        if kind and _NAME.fullmatch(name):
            body = self._run(self._api.get(KINDS[kind].path(self.namespace, name)))
            if body:
                return body
        missing = (
            f"namespace {self.namespace} has no {kind or Kind.SCHEDULE} {quoted(name if kind else wanted)}"
        )
        try:
            known = [title(body) for body in self.objects()]
        except ApiError:
            raise CommandError(missing) from None
        rest = f" and {len(known) - _NAMED:,} more (basalt list)" if known[_NAMED:] else ""
        raise CommandError(f"{missing}; known: {', '.join(known[:_NAMED]) or 'none'}{rest}")

    def again(self, body: Json) -> Json:
        """The same object as it is now."""
        return _same(body, self._run(self._api.get(_path(body))))

    def annotate(self, body: Json, key: str, value: str, manager: str) -> Json | None:
        """Set an annotation and return the object. Returns None if it has changed since `body`."""
        patch = {
            "metadata": {"resourceVersion": body["metadata"]["resourceVersion"], "annotations": {key: value}}
        }
        try:
            return self._run(
                self._api.request("PATCH", _path(body), patch, {"fieldManager": manager}, MERGE_PATCH)
            )
        except ApiError as error:
            if error.status == 409:
                return None
            if error.maybe_sent:
                raise CommandError(
                    f"{error}, so the request may or may not have reached {title(body)}; "
                    "look at its status before you ask again"
                ) from None
            raise

    def follow(self, body: Json) -> Iterator[tuple[Json, bool]]:
        """Watch the object, and yield each version from `body` on, with False.

        After `QUIET` seconds without a change, yield the latest version again, with True.
        """
        version, heard_at = body["metadata"]["resourceVersion"], time.monotonic()
        yield body, False
        while True:
            try:
                version, newer = self._run(self._changes(body, version))
            except ApiError as error:
                passing = error.status in (0, 401, 429) or error.status >= 500
                if not passing or time.monotonic() > heard_at + (TIMEOUT if error.status == 401 else OUTAGE):
                    raise CommandError(
                        f"cannot follow {title(body)}, whose request stands: {explain(error)}"
                    ) from None
                time.sleep(1)
                continue
            heard_at = time.monotonic()
            for each in newer:
                yield (body := _same(body, each)), False
            if not newer:
                yield body, True

    async def _changes(self, body: Json, version: str) -> tuple[str, list[Json | None]]:
        """The version reached, and what the object has become since `version`. None is its deletion."""
        path, query = _path(body, named=False), {"fieldSelector": f"metadata.name={body['metadata']['name']}"}
        newer: list[Json | None] = []
        for event in await self._events(path, query | {"resourceVersion": version}):
            if event["type"] == "ERROR":  # The server no longer has that version.
                page = await self._api.request("GET", path, query=query)
                return page["metadata"]["resourceVersion"], page["items"] or [None]
            version = event["object"]["metadata"]["resourceVersion"]
            if event["type"] != "BOOKMARK":
                newer.append(None if event["type"] == "DELETED" else event["object"])
        return version, newer

    async def _events(self, path: str, query: dict[str, str]) -> list[Json]:
        """The first events of a watch."""
        server, received = self._api.login.credentials.server, b""
        query = query | {"watch": "true", "timeoutSeconds": str(QUIET)}
        try:
            async with (
                asyncio.timeout(TIMEOUT),
                self._api.login.session() as session,
                session.get(server + path, params=query, allow_redirects=False) as response,
            ):
                if response.status != 200:
                    raise ApiError(response.status, f"the API server answered {response.status} to a watch")
                async for chunk in response.content.iter_any():
                    received += chunk
                    if b"\n" in chunk:
                        break
        except (aiohttp.ClientError, TimeoutError):
            raise ApiError(0, f"no reply from the API server at {server}") from None
        return [decoding.loads(line) for line in received.split(b"\n")[:-1]]


def _same(before: Json, now: Json | None) -> Json:
    if now is None or now["metadata"]["uid"] != before["metadata"]["uid"]:
        raise CommandError(f"{title(before)} has been deleted")
    return now


async def _open(login: Login) -> Api:
    return Api(login, TIMEOUT)


@contextmanager
def connect(context: str | None, namespace: str | None, everywhere: bool = False) -> Iterator[Cluster]:
    if namespace and not _NAME.fullmatch(namespace):
        raise click.BadParameter(f"{quoted(namespace)} is no name of a namespace", param_hint="--namespace")
    try:
        login = Login(partial(credentials.load, context))
    except credentials.NoCluster as error:
        raise CommandError(str(error)) from None
    with asyncio.Runner() as runner:
        api = runner.run(_open(login))
        try:
            yield Cluster(runner, api, None if everywhere else namespace or login.credentials.namespace)
        except ApiError as error:
            raise CommandError(explain(error)) from None
        finally:
            runner.run(api.close())
