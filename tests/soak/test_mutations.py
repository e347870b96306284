"""`make mutants` is slow and seldom run, so a mutant that no longer applies is found here."""

from inspect import CO_GENERATOR, iscode
from pathlib import Path

import pytest

import turnkeep.core
from soak.mutations import MUTATIONS

CORE = Path(turnkeep.core.__file__).parent


def programs(code):
    own = {code.co_qualname} if code.co_flags & CO_GENERATOR and "<" not in code.co_name else set()
    return own.union(*map(programs, filter(iscode, code.co_consts)))


@pytest.mark.parametrize("name", MUTATIONS)
def test_a_mutants_text_is_in_its_file_exactly_once(name):
    file, right, wrong = MUTATIONS[name]
    text = (CORE / file).read_text(encoding="utf-8")
    assert text.count(right) == 1, f"Bring this up to date in tests/soak/mutations.py: {right}"
    assert wrong != right
    # A program that loses its last `yield` only crashes, which shows nothing of the tests.
    broken = compile(text.replace(right, wrong), file, "exec")
    assert programs(compile(text, file, "exec")) <= programs(broken)
