"""A failure is written first. Its repeats are not, or they would bury every other urgent write."""

import pytest

from basalt.api import names
from basalt.api.reasons import Problem, Reason
from basalt.core.launch import Accepted, Failed, Launch, Sent
from basalt.core.state import Urgency
from rig.virtual_operator import VirtualOperator, manifest


class Calling(VirtualOperator):
    def __init__(self):
        super().__init__()
        self.receiver_works = False

    def answer(self):
        calls = [each for each in self._requests if isinstance(each[2], Launch)]
        self._requests = [each for each in self._requests if not isinstance(each[2], Launch)]
        for entry, state, call in calls:
            failure = Failed(Problem(Reason.HTTP_FAILED, "answered 404"))
            self.controller.answer(entry, state, call, Sent(self.now))
            self.controller.answer(entry, state, call, Accepted(self.now) if self.receiver_works else failure)
        super().answer()

    def urgent_after(self, seconds):
        """Whose status goes first, once that much time has passed."""
        self.now += seconds
        for _ in range(6):
            self.controller.tick(1000)
            self.controller.work(1000)
            self.answer()
        writes = list(iter(self.controller.next_write, None))
        for write in writes:
            self.store(write)
        return [write.entry.definition.owner.name for write in writes if write.kind.urgency is Urgency.FIRST]


def calling(count, every):
    operator = Calling()
    for number in range(count):
        operator.put(manifest("shop", f"s{number}", every=every, http={"url": "http://app"}))
    operator.lead()
    operator.urgent_after(0)
    return operator


def test_the_answer_to_a_request_does_not_wait_behind_failures_that_status_already_shows():
    operator = calling(80, "1s")
    assert len(operator.urgent_after(1)) == 80

    asked = operator.bodies["shop-s79"]
    operator.put({**asked, "metadata": {**asked["metadata"], "annotations": {names.BACKFILL: "nonsense"}}})
    assert operator.urgent_after(1) == ["s79"]
    assert operator.status("shop", "s0")["counters"]["failed"] == 2


@pytest.mark.parametrize(("every", "succeeds_between"), [(1, True), (3600, False)])
def test_a_failure_after_a_success_or_a_long_while_goes_first_again(every, succeeds_between):
    operator = calling(1, f"{every}s")
    assert operator.urgent_after(every) == ["s0"]
    if succeeds_between:
        operator.receiver_works = True
        assert operator.urgent_after(every) == []
        operator.receiver_works = False
    assert operator.urgent_after(every) == ["s0"]
