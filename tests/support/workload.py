"""The goal that the byte figures are stated for."""

import tomlkit

OBJECTIVE = "Reports can be exported as CSV."
STOP = ["Do not publish or deploy.", "Do not change the schema."]


def requirements(outcome, characters=200):
    filler = "the result is checked and kept, " * characters
    return [f"Requirement {n} of outcome {outcome}: {filler}"[:characters] for n in range(8)]


def goal_file(*, todos=20, outcome_of=lambda todo: todo // 3, characters=200, check="true", **more):
    outcomes = [
        {"id": f"o{n}", "requirements": requirements(n, characters), "check": "true"}
        for n in range(8)
    ]
    plan = [
        {"id": f"w{n}", "title": f"Piece {n}", "outcome": f"o{outcome_of(n) % 8}", "check": check}
        for n in range(todos)
    ]
    goal = {"id": "export-3f9a", "objective": OBJECTIVE, "stop": STOP}
    return tomlkit.dumps(goal | more | {"outcome": outcomes, "todo": plan})
