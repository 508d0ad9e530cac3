"""Watches, lists and replies overtake each other, and the store ends up right all the same."""

import pytest

from basalt.cluster.store import Store


class Kept(dict):
    def put(self, body):
        self[body["metadata"]["uid"]] = int(body["metadata"]["resourceVersion"])

    def remove(self, uid, handle, body):
        del self[uid]


def at(uid, version, namespace="a"):
    return {"metadata": {"uid": uid, "resourceVersion": str(version), "namespace": namespace}}


@pytest.fixture
def kept():
    return Kept()


@pytest.fixture
def store(kept):
    return Store(kept)


def test_an_older_version_is_ignored(store, kept):
    store.put(at("x", 10))
    store.put(at("x", 9))
    assert kept == {"x": 10}


def test_a_reply_that_comes_after_the_deletion_does_not_bring_the_object_back(store, kept):
    store.remove(at("x", 11))
    store.age()
    store.put(at("x", 10))
    assert not kept


def test_an_object_may_leave_the_selector_and_return(store, kept):
    store.put(at("x", 10))
    store.remove(at("x", 11))
    store.put(at("x", 12))
    store.remove(at("x", 11))
    assert kept == {"x": 12}


def test_a_list_removes_what_it_lacks_but_not_what_is_newer_or_elsewhere(store, kept):
    for body in (at("deleted", 5), at("newer", 21), at("elsewhere", 6, "b")):
        store.put(body)
    store.complete("a", set(), 20)
    assert kept == {"newer": 21, "elsewhere": 6}


def test_an_event_from_before_a_list_that_lacked_the_object_is_ignored(store, kept):
    store.complete(None, set(), 20)
    store.put(at("x", 15))
    assert not kept


def test_after_etcd_is_restored_lower_versions_are_believed(store, kept):
    store.put(at("x", 100))
    store.put(at("y", 101))
    store.rewind()
    store.put(at("x", 7), listed=True)
    store.complete(None, {"x"}, 8)
    assert kept == {"x": 7}


class Fussy(Kept):
    def put(self, body):
        assert "bad" not in body
        super().put(body)

    def remove(self, uid, handle, body):
        assert "bad" not in (body or ())
        super().remove(uid, handle, body)


def test_an_object_that_the_keeper_fails_on_is_named_once_until_it_is_mended(caplog):
    store = Store(kept := Fussy())
    for body in ({**at("x", 1), "bad": 1}, {**at("x", 2), "bad": 1}, at("y", 3)):
        store.put(body)
    assert (kept, store.unreadable) == ({"y": 3}, {"x": "a"})
    assert [(record.msg, record.uid) for record in caplog.records] == [("cache:crashed", "x")]
    store.put(at("x", 4))
    assert (kept, store.unreadable) == ({"x": 4, "y": 3}, {})


def test_the_keeper_learns_of_the_end_of_an_object_that_went_bad():
    store = Store(kept := Fussy())
    store.put(at("x", 1))
    store.put({**at("x", 2), "bad": 1})
    store.put({**at("never kept", 3), "bad": 1})
    store.remove({**at("x", 4), "bad": 1})
    store.complete(None, set(), 5)
    assert (kept, store.unreadable) == ({}, {"x": "a"})
    store.age()
    store.age()
    assert not store.unreadable
