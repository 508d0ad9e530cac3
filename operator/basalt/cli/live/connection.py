"""A command's connection to a cluster: blocking calls bounded in time, and a sentence for each failure."""

import asyncio
import gc
import re
import time
from collections.abc import Container, Iterator, Mapping
from contextlib import aclosing, contextmanager
from functools import cached_property, partial

import click

from basalt.api.names import Kind
from basalt.cadence.errors import quoted
from basalt.cli.live import streams
from basalt.cli.live.bodies import COMPANIONS, PREFIXES, RESOURCES, path_of, title, typed
from basalt.cli.manifests.objects import printable
from basalt.cli.output import listed
from basalt.cluster import credentials
from basalt.cluster.client import MERGE_PATCH, Api, ApiError, Json, Login
from basalt.cluster.resources import KINDS, Resource

TIMEOUT = 20
QUIET = 2
"""How many seconds a watch stays open if no event comes."""
OUTAGE = 60
"""For how many seconds a command that follows an object retries while the API server is unreachable."""
_NAMED = 30
_NAME = re.compile(r"[a-z0-9][-a-z0-9.]{0,252}")


class CommandError(click.ClickException):
    """Ends the command with one sentence and exit code 1."""

    def __init__(self, sentence: str) -> None:
        super().__init__(printable(sentence))


def explain(error: ApiError) -> str:
    match error.status:
        case 401:
            return "the cluster refused your credentials; log in again, or choose another --context"
        case 403:
            return f"you lack a permission: {error}"
        case _:
            return str(error)


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    """Leave the block if the API server refuses a request with one of these."""
    try:
        yield
    except ApiError as error:
        if error.status not in statuses:
            raise


class Cluster:
    def __init__(self, runner: asyncio.Runner, api: Api, namespace: str | None) -> None:
        self.run, self.api = runner.run, api
        self.namespace = namespace
        """None stands for all namespaces."""

    @property
    def where(self) -> str:
        return f"namespace {self.namespace}" if self.namespace else "any namespace"

    @cached_property
    def user(self) -> str | None:
        """The caller's name, as `kubectl auth whoami` gives it."""
        group = "authentication.k8s.io/v1"
        with ignoring(403, 404):
            review = {"apiVersion": group, "kind": "SelfSubjectReview"}
            reply = self.run(self.api.request("POST", f"/apis/{group}/selfsubjectreviews", review))
            return str(reply["status"]["userInfo"]["username"])
        return None

    def items(self, path: str, **selectors: str) -> list[Json]:
        return self.run(self.api.list(path, **selectors))

    def of_kind(self, resource: Resource, selector: str | None = None) -> Iterator[Json]:
        pages = self.api.pages(resource.path(self.namespace), labelSelector=selector)

        async def next_page() -> Json | None:
            return await anext(pages, None)

        while page := self.run(next_page()):
            yield from typed(resource, page["items"])

    def each(self, selector: str | None = None) -> Iterator[Json]:
        """The Schedules and Reconcilers, read a page at a time. A cluster may have the CRD of only one."""
        installed = False
        for resource in KINDS.values():
            with ignoring(404):
                yield from self.of_kind(resource, selector)
                installed = True
        if not installed:
            raise CommandError(not_installed(self.api))

    def companions(self, selector: str | None = None) -> Iterator[Json]:
        """The ScheduleGroups and Calendars, if the cluster has those kinds and the user may list them."""
        for resource in COMPANIONS.values():
            with ignoring(403, 404):
                yield from self.of_kind(resource, selector)

    def find(self, wanted: str, kinds: Container[str] = KINDS) -> Json:
        """The object that `NAME` or `reconciler:NAME` stands for."""
        prefix, _, name = wanted.rpartition(":")
        kind = PREFIXES.get(prefix.lower())
        if kind and kind not in kinds:
            raise CommandError(f"this command does not apply to a {kind}")
        if kind and _NAME.fullmatch(name):
            body = self.run(self.api.get(RESOURCES[kind].path(self.namespace, name)))
            if body:
                return {"kind": kind} | body
        missing = (
            f"namespace {self.namespace} has no {kind or Kind.SCHEDULE} {quoted(name if kind else wanted)}"
        )
        try:
            known = [title(body) for body in self.each()]
        except ApiError:
            raise CommandError(missing) from None
        hint = " (basalt list)" if known[_NAMED:] else ""
        raise CommandError(f"{missing}; known: {listed(known, _NAMED) or 'none'}{hint}")

    def again(self, body: Json) -> Json:
        """The same object as it is now."""
        return _same(body, self.run(self.api.get(path_of(body))))

    def annotate(self, body: Json, values: Mapping[str, str | None], manager: str) -> Json | None:
        """Set or remove annotations, and return the object. Returns None if it has changed since `body`."""
        patch = {"metadata": {"resourceVersion": body["metadata"]["resourceVersion"], "annotations": values}}
        try:
            return self.run(
                self.api.request("PATCH", path_of(body), patch, {"fieldManager": manager}, MERGE_PATCH)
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
                version, newer = self.run(self._changes(body, version))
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
        path = path_of(body, named=False)
        query = {"fieldSelector": f"metadata.name={body['metadata']['name']}"}
        watch = streams.events(self.api, path, query | {"resourceVersion": version}, QUIET, TIMEOUT)
        async with aclosing(watch) as batches:
            first_events: list[Json] = await anext(batches, [])
        newer: list[Json | None] = []
        for event in first_events:
            if event["type"] == "ERROR":  # The server no longer has that version.
                page = await self.api.request("GET", path, query=query)
                return page["metadata"]["resourceVersion"], page["items"] or [None]
            version = event["object"]["metadata"]["resourceVersion"]
            if event["type"] != "BOOKMARK":
                newer.append(None if event["type"] == "DELETED" else event["object"])
        return version, newer


def not_installed(api: Api) -> str:
    server = api.login.credentials.server
    return f"the cluster at {server} has no CRD {KINDS[Kind.SCHEDULE]}; install Basalt there"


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
    # A large list is millions of objects with no cycle among them, which the collector would keep searching.
    gc.set_threshold(1_000_000)
    with asyncio.Runner() as runner:
        api = runner.run(_open(login))
        try:
            yield Cluster(runner, api, None if everywhere else namespace or login.credentials.namespace)
        except ApiError as error:
            raise CommandError(explain(error)) from None
        finally:
            runner.run(api.close())
