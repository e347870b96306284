"""A signal ends the block, wherever it lands, and leaves the clean-up in peace."""

import subprocess
import sys
from textwrap import indent

import pytest

PROGRAM = """
import signal, time
from contextlib import closing, suppress
from turnkeep.cli.running.interruption import Interrupted, interruptible

def terminate():
    signal.raise_signal(signal.SIGTERM)

class Finalised:
    def __del__(self):
        terminate()

try:
    with interruptible():
{}
except Interrupted as interruption:
    terminate()
    time.sleep(0.5)
    print("interrupted by", interruption.number)
"""
REPLACED = """
with suppress(OSError):
    try:
        terminate()
    finally:
        raise OSError
time.sleep(600)
"""
SLOW_CLEAN_UP = """
def steps():
    try:
        yield
    finally:
        terminate()
        time.sleep(0.5)
        print("closed")

with closing(steps()) as program:
    next(program)
    terminate()
"""


def printed(block):
    program = PROGRAM.format(indent(block, " " * 8))
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=True
    )
    return done.stderr + done.stdout


@pytest.mark.parametrize("block", ["Finalised(); time.sleep(600)", "Finalised()", REPLACED])
def test_an_interruption_that_is_lost_still_ends_the_block(block):
    assert printed(block) == "interrupted by 15\n"


def test_cleaning_up_is_not_interrupted():
    assert printed(SLOW_CLEAN_UP) == "closed\ninterrupted by 15\n"


def test_a_block_with_no_signal_runs_to_its_end():
    assert printed("time.sleep(0.5); print('done')") == "done\n"
