"""Play seeded random histories of faults against the real rules, and check the promises in each."""

import argparse
import json
import sys

from rig.simulation.histories import explain, generate, generate_together, replay

parser = argparse.ArgumentParser(prog="scripts/simulate", description=__doc__)
parser.add_argument("--seed", type=int, default=0, help="the first history's seed")
parser.add_argument("--count", type=int, default=1000, help="how many histories")
parser.add_argument("--length", type=int, default=30, help="faults and changes in each")
parser.add_argument("--together", action="store_true", help="histories with a group and followers")
parser.add_argument("--replay", metavar="JSON", type=json.loads, help="a history that a failure printed")
options = parser.parse_args()

if options.replay:
    replay(options.replay)
else:
    for seed in range(options.seed, options.seed + options.count):
        if failure := explain((generate_together if options.together else generate)(seed, options.length)):
            sys.exit(f"Seed {seed}: {failure}")
print("Every promise was kept.")
