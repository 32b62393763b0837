"""`python -m benchmarks.nodules [PART ...]` prints the tables of docs/nodules.md."""

import argparse

from benchmarks.nodules import change, outlines

parts = {
    "readers": outlines.against_readers,
    "phantom": outlines.on_phantom,
    "nothing": lambda: outlines.on_nothing(arguments.trials),
    "transplants": lambda: change.of_transplants(arguments.trials, arguments.seed),
    "balls": lambda: change.of_balls(arguments.trials // 12, arguments.seed),
    "masses": change.of_real_masses,
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", choices=list(parts), metavar="PART", help=f"any of {', '.join(parts)}")
parser.add_argument("--trials", type=int, default=48, help="for each pair")
parser.add_argument("--seed", type=int, default=2027)
arguments = parser.parse_args()
for name in arguments.parts or parts:
    parts[name]()
