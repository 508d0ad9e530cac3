"""Play seeded random histories against the real rules, and check the promises in each."""

import argparse
import json
import sys
import traceback

from rig.simulation import mix

parser = argparse.ArgumentParser(prog="scripts/simulate", description=__doc__)
parser.add_argument("--seed", type=int, default=0, help="the first history's seed")
parser.add_argument("--count", type=int, default=1000, help="how many histories")
parser.add_argument(
    "--family", choices=mix.FAMILIES, help="play only this family; otherwise the seed chooses"
)
parser.add_argument("--length", type=int, default=30, help="steps in launches and together")
parser.add_argument("--keep-going", action="store_true", help="list every seed that fails, and shrink none")
parser.add_argument("--replay", metavar="JSON", type=json.loads, help="a history that a failure printed")
options = parser.parse_args()

if options.replay and (failure := mix.failure_of(options.replay)):
    sys.exit(failure)
failed = 0
for seed in () if options.replay else range(options.seed, options.seed + options.count):
    family = options.family or mix.family_of(seed)
    history = mix.generate(family, seed, options.length)
    try:
        failure = mix.failure_of(history) if options.keep_going else mix.explain(history)
    except Exception:
        failure = traceback.format_exc(limit=-1 if options.keep_going else None)
    if failure and not options.keep_going:
        sys.exit(f"Seed {seed}, of {family}: {failure}")
    if failure:
        failed += 1
        print(f"Seed {seed}, of {family}: {' '.join(failure.split())}", flush=True)
if failed:
    sys.exit(f"{failed} of {options.count} histories broke a promise.")
print("Every promise was kept.")
