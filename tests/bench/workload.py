"""The goal that every figure is measured on, the peers' too."""

import json

GOAL, OBJECTIVE, CHECK = "bench", "Ship it", "true"
OUTCOMES, REQUIREMENTS, REQUIREMENT_CHARACTERS, TODOS = 8, 8, 200, 20


def requirements(outcome, count=REQUIREMENTS):
    filler = "the result is checked and kept, " * 8
    texts = (f"Requirement {number} of outcome {outcome}: {filler}" for number in range(count))
    return [f"{text[: REQUIREMENT_CHARACTERS - 1]}." for text in texts]


def todo_title(number):
    return f"Implement step {number + 1}"


def goal_file(todos=TODOS, *, each_outcome=REQUIREMENTS, in_a_row=1, commit=False):
    """Todos take the outcomes in rotation, `in_a_row` at a time."""
    tables = [
        f'id = "{GOAL}"\nobjective = "{OBJECTIVE}"',
        "[budget]\nturns = 1_000_000",
        f"[turn]\ncommit = {json.dumps(commit)}",
    ]
    tables += [
        f'[[outcome]]\nid = "outcome-{n}"\ntitle = "Deliver outcome {n}"\ncheck = "{CHECK}"\n'
        f"requirements = {json.dumps(requirements(n, each_outcome))}"
        for n in range(OUTCOMES)
    ]
    tables += [
        f'[[todo]]\nid = "step-{n + 1}"\ntitle = "{todo_title(n)}"\ncheck = "{CHECK}"\n'
        f'outcome = "outcome-{n // in_a_row % OUTCOMES}"'
        for n in range(todos)
    ]
    return "\n\n".join(tables) + "\n"
