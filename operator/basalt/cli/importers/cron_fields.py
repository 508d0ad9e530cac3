"""Sets of minutes, hours and days, written as the fields of a cron expression."""

from collections.abc import Collection
from itertools import groupby


def written(values: Collection[int], low: int, high: int) -> str:
    """A short field for exactly these values, where the field runs from `low` to `high`."""
    ordered = sorted(values)
    first, last = ordered[0], ordered[-1]
    if len(ordered) == high - low + 1:
        return "*"
    step = ordered[1] - first if len(ordered) > 1 else 1
    if step > 1 and ordered == list(range(first, last + 1, step)):
        if first == low and last + step == high + 1:
            return f"*/{step}"
        if len(ordered) > 3:
            return f"{first}-{last}/{step}"
    runs = ([value for _, value in run] for _, run in groupby(enumerate(ordered), lambda at: at[1] - at[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs)
