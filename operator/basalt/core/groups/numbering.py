"""A member's number in the line of a group across namespaces, whose own status its team cannot read.

A new number costs a write of status. So only the front of the line is numbered, and after giving out some
numbers a group waits for as many seconds.
"""

import math
from itertools import islice

from basalt.api.group import MAX_LISTED
from basalt.core.groups.places import Group, Member


def describe(group: Group, member: Member) -> str:
    """The group's name, with the member's number if it has one. A newcomer counts as the last."""
    name = group.policy.name_in(member.namespace)
    if not group.policy.spans:
        return name
    in_line = member.bid is not None and not member.bid.granted
    number = group.numbers.get(member, math.inf) if in_line else group.waiting + 1
    return (
        f"{name} ({f'number {number}' if number <= MAX_LISTED else f'behind {MAX_LISTED} or more'} in line)"
    )


def renumber(group: Group, now: float) -> tuple[list[Member], float]:
    """Returns the members whose number has changed, and when to call this again."""
    if not (group.policy.spans and group.lines) or group.unreported:
        return [], math.inf
    if now < group.renumber_at <= now + 2 * MAX_LISTED:
        return [], group.renumber_at
    earlier = group.numbers
    group.numbers = {bid.member: at for at, bid in enumerate(islice(group.in_turn(), MAX_LISTED), 1)}
    moved = [each for each in earlier | group.numbers if earlier.get(each) != group.numbers.get(each)]
    group.renumber_at = now + max(len(moved), 1)
    return moved, math.inf
