"""The long runs. Each part prints its figures as it goes, and the first failure ends them all."""

import argparse
import os
import sys
from importlib import import_module

PARTS = ("simulated", "kills", "worker_kills", "crowd", "restarts", "full_disk", "throughput")
SIZES = {
    "turns": (1_000_000, "simulated: turns in all"),
    "seed": (0, "simulated: the first seed; others: the seed of their timing"),
    "jobs": (os.cpu_count(), "simulated: processes"),
    "kills": (1000, "kills and worker_kills: SIGKILLs, shared among the three stores"),
    "processes": (64, "crowd: agents on the one goal"),
    "restarts": (20, "restarts: of the database"),
    "fillings": (5, "full_disk: times that each store's disk is filled"),
    "seconds": (15, "throughput: for each figure"),
    "goals": (100, "throughput: goals in the second figure"),
    "clients": (4, "throughput: processes"),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m soak", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; or all")
    for name, (default, meaning) in SIZES.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} ({default})")
    sizes = parser.parse_args()
    if unknown := set(sizes.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}; choose from {', '.join(PARTS)}")
    sys.stdout.reconfigure(line_buffering=True)
    for part in sizes.parts or PARTS:
        import_module(f"soak.{part}").soak(sizes)


if __name__ == "__main__":
    main()
