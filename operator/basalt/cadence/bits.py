"""Sets of small numbers kept as the bits of an int: compact, hashable, and quick to unite and count."""

from collections.abc import Iterable


def pack(numbers: Iterable[int]) -> int:
    """The set that holds `numbers`."""
    return sum(1 << number for number in set(numbers))


def unpack(bits: int) -> list[int]:
    """The members, in rising order."""
    members = []
    while bits:
        members.append(highest := bits.bit_length() - 1)
        bits ^= 1 << highest
    return members[::-1]


def first(bits: int, least: int = 0) -> int | None:
    """The smallest member that is at least `least`."""
    rest = bits >> least
    return least + (rest & -rest).bit_length() - 1 if rest else None
