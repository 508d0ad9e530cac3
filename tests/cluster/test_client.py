"""No object, however deep or large, keeps the client from reading the others."""

import asyncio
import ssl

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from basalt.cluster import decoding
from basalt.cluster.client import FIRST_PAGE, PAGE, PAGE_BYTES, ApiError, Login
from basalt.cluster.credentials import Credentials
from basalt.cluster.resources import JOBS
from rig.api_server import nested

PATH = JOBS.path("a")
TEXT = st.text('[]{}"\\,a', max_size=6)
VALUES = st.recursive(
    TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3)
)


def cut(value, room):
    if isinstance(value, str):
        return value
    if not room:
        return None
    if isinstance(value, list):
        return [cut(each, room - 1) for each in value]
    return {key: cut(each, room - 1) for key, each in value.items()}


@given(VALUES, st.integers(decoding.DEPTH - 4, decoding.DEPTH + 1))
def test_only_what_lies_too_deep_is_lost_whatever_the_strings_hold(value, depth):
    for level in range(depth):
        value = [value] if level % 3 else {'\\"[': value, "after": "]\\"}
    text, expected = orjson.dumps(value), cut(value, decoding.DEPTH)
    assert decoding.loads(text) == expected
    assert decoding.is_too_deep(text) == (expected != value)


async def test_a_deep_object_is_listed_read_and_patched_beside_the_others(server):
    server.put(PATH, "deep", spec={"payload": nested(9000), "after": 1})
    server.put(PATH, "plain", spec={"payload": [[1]]})
    api = server.api()
    deep, plain = await api.list(PATH)
    assert (deep["spec"]["after"], plain["spec"]) == (1, {"payload": [[1]]})
    assert (await api.get(f"{PATH}/deep"))["spec"]["after"] == 1
    assert (await api.request("PATCH", f"{PATH}/deep/status", []))["spec"]["after"] == 1


def fill(server, *sizes):
    for index, size in enumerate(sizes):
        server.put(PATH, str(index), spec="x" * size)
    return [str(index) for index in range(len(sizes))]


def names(pages):
    return [item["metadata"]["name"] for page in pages for item in page["items"]]


async def test_pages_stay_small_wherever_the_large_objects_are(server):
    expected = fill(server, *[PAGE_BYTES * 2 // 3] * 4, *[10] * 600, *[PAGE_BYTES // 8] * 60, *[10] * 600)
    pages = [page async for page in server.api().pages(PATH)]
    assert names(pages) == expected
    assert max(len(orjson.dumps(page)) for page in pages) <= 2 * PAGE_BYTES
    assert len(server.requests) < 40


async def test_small_objects_come_in_full_pages(server):
    fill(server, *[PAGE_BYTES // 1000] * (FIRST_PAGE + 2 * PAGE))
    assert [len(page["items"]) async for page in server.api().pages(PATH)] == [FIRST_PAGE, PAGE, PAGE]


async def test_a_page_that_takes_too_long_is_asked_for_in_parts(server):
    async def slow_on_full_pages(request):
        await asyncio.sleep(60 if int(request.query["limit"]) == PAGE else 0)

    expected, server.interfere = fill(server, *[10] * 100), slow_on_full_pages
    assert names([page async for page in server.api(timeout=0.5).pages(PATH)]) == expected


async def test_a_silent_server_is_asked_only_once(server):
    server.interfere = lambda _: asyncio.sleep(60)
    with pytest.raises(ApiError, match="no reply"):
        await server.api(timeout=0.3).list(PATH)
    assert len(server.requests) == 1


async def test_a_refusal_brings_new_tls_settings_to_a_session_that_is_open(server):
    def load():
        return Credentials(server.url, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), None, "a", "api.invalid")

    async def note(request, send):
        used.append((request.ssl, request.server_hostname))
        return await send(request)

    used, login, server.interfere = [], Login(load), lambda _: asyncio.sleep(0, 401)
    first = login.credentials
    async with login.session(note) as session:
        for _ in range(2):
            (await session.get(server.url)).close()
    assert login.credentials is not first
    assert used == [(first.tls, "api.invalid"), (login.credentials.tls, "api.invalid")]
