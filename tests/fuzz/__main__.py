"""`python -m fuzz [SECONDS [TARGET...]]`: play new seeds, and show the first fault of each kind."""

import io
import sys
import time
import traceback
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from fuzz.targets import TARGETS


def explore(name, seconds):
    faults, deadline = {}, time.monotonic() + seconds
    with TemporaryDirectory() as folder, redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        play = TARGETS[name](Path(folder))
        for seed in count():
            try:
                play(Random(seed))
            except Exception as error:
                cause = error.__context__ if isinstance(error, AssertionError) else None
                frames = traceback.extract_tb((cause or error).__traceback__)[-3:]
                place = " < ".join(f"{Path(it.filename).name}:{it.lineno}" for it in frames[::-1])
                faults.setdefault(place, f"seed {seed}: {cause or error!r}"[:300])
            if time.monotonic() > deadline:
                break
    print(f"{name}: {seed + 1:,} rounds, {len(faults)} kinds of fault", flush=True)
    for place, fault in faults.items():
        print(f"  {place}\n    {fault}")
    return len(faults)


seconds, *names = sys.argv[1:] or ["30"]
sys.exit(sum(explore(name, float(seconds)) for name in names or TARGETS) > 0)
