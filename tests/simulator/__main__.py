"""Replay one seed, printing every effect and fault."""

import argparse

from simulator.scenario import simulate

parser = argparse.ArgumentParser(prog="python -m simulator", description=__doc__)
parser.add_argument("seed", type=int)
print(dict(simulate(parser.parse_args().seed, print)))
