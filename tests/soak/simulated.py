"""Seed after seed of the simulator, on every core."""

import gc
import sys
import time
from collections import Counter, deque
from concurrent.futures import ProcessPoolExecutor
from itertools import count

from simulator.scenario import SeedFailed, simulate

_BATCH = 10
_REPORT_SECONDS = 30


def soak(sizes):
    tally, cpu, began = Counter(), 0.0, time.monotonic()
    reported, firsts = began, count(sizes.seed, _BATCH)
    with ProcessPoolExecutor(sizes.jobs, initializer=gc.set_threshold, initargs=[50_000]) as pool:
        running = deque(pool.submit(_batch, next(firsts)) for _ in range(sizes.jobs * 3))
        try:
            while tally["turns"] < sizes.turns:
                batch, seconds = running.popleft().result()
                tally, cpu = tally + batch, cpu + seconds
                running.append(pool.submit(_batch, next(firsts)))
                if time.monotonic() - reported > _REPORT_SECONDS or tally["turns"] >= sizes.turns:
                    reported, left = time.monotonic(), max(0, sizes.turns - tally["turns"])
                    print(
                        f"simulated: {tally['turns']:,} turns with no violation, in seeds "
                        f"{sizes.seed} to {sizes.seed + tally['seeds'] - 1}; "
                        f"{tally['turns'] / (reported - began):.0f} a second, "
                        f"{tally['turns'] / cpu:.0f} a CPU second. To resume: --seed "
                        f"{sizes.seed + tally['seeds']} --turns {left}"
                    )
        except SeedFailed as failure:
            sys.exit(f"simulated: after {tally['turns']:,} turns. {failure}")
        finally:
            pool.shutdown(cancel_futures=True)
    print("simulated:", ", ".join(f"{what} {times:,}" for what, times in sorted(tally.items())))


def _batch(first):
    began = time.process_time()
    tally = sum(map(simulate, range(first, first + _BATCH)), Counter())
    return tally, time.process_time() - began
