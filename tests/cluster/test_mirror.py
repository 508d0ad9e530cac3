"""Watches, lists and replies overtake each other, and the mirror ends up right all the same."""

import pytest

from basalt.cluster.mirror import Mirror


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
def mirror(kept):
    return Mirror(kept)


def test_an_older_version_is_ignored(mirror, kept):
    mirror.put(at("x", 10))
    mirror.put(at("x", 9))
    assert kept == {"x": 10}


def test_a_reply_that_comes_after_the_deletion_does_not_bring_the_object_back(mirror, kept):
    mirror.remove(at("x", 11))
    mirror.age()
    mirror.put(at("x", 10))
    assert not kept


def test_an_object_may_leave_the_selector_and_return(mirror, kept):
    mirror.put(at("x", 10))
    mirror.remove(at("x", 11))
    mirror.put(at("x", 12))
    mirror.remove(at("x", 11))
    assert kept == {"x": 12}


def test_a_list_removes_what_it_lacks_but_not_what_is_newer_or_elsewhere(mirror, kept):
    for body in (at("deleted", 5), at("newer", 21), at("elsewhere", 6, "b")):
        mirror.put(body)
    mirror.complete("a", set(), 20)
    assert kept == {"newer": 21, "elsewhere": 6}


def test_an_event_from_before_a_list_that_lacked_the_object_is_ignored(mirror, kept):
    mirror.complete(None, set(), 20)
    mirror.put(at("x", 15))
    assert not kept


def test_after_etcd_is_restored_lower_versions_are_believed(mirror, kept):
    mirror.put(at("x", 100))
    mirror.put(at("y", 101))
    mirror.rewind()
    mirror.put(at("x", 7), listed=True)
    mirror.complete(None, {"x"}, 8)
    assert kept == {"x": 7}


class Fussy(Kept):
    def put(self, body):
        assert "bad" not in body
        super().put(body)

    def remove(self, uid, handle, body):
        assert "bad" not in (body or ())
        super().remove(uid, handle, body)


def test_an_object_that_the_keeper_fails_on_is_named_once_until_it_is_mended(caplog):
    mirror = Mirror(kept := Fussy())
    for body in ({**at("x", 1), "bad": 1}, {**at("x", 2), "bad": 1}, at("y", 3)):
        mirror.put(body)
    assert (kept, mirror.unreadable) == ({"y": 3}, {"x": "a"})
    assert [(record.msg, record.uid) for record in caplog.records] == [("cache:crashed", "x")]
    mirror.put(at("x", 4))
    assert (kept, mirror.unreadable) == ({"x": 4, "y": 3}, {})


def test_the_keeper_learns_of_the_end_of_an_object_that_went_bad():
    mirror = Mirror(kept := Fussy())
    mirror.put(at("x", 1))
    mirror.put({**at("x", 2), "bad": 1})
    mirror.put({**at("never kept", 3), "bad": 1})
    mirror.remove({**at("x", 4), "bad": 1})
    mirror.complete(None, set(), 5)
    assert (kept, mirror.unreadable) == ({}, {"x": "a"})
    mirror.age()
    mirror.age()
    assert not mirror.unreadable
