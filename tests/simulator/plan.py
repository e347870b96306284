"""A random goal, and the ways in which a person revises it.

Each todo and outcome has a file of its name. The check `has NAME N` wants at least N in it.
"""

from json import dumps

GOAL = "simulated"
EXAM, APPROVED = "exam", "as approved"


class Plan:
    def __init__(self, random):
        self._random = random
        self.wanted = {f"o{number}": 1 for number in range(random.randint(1, 3))}
        """The least that each file must hold."""
        self.outcomes = {name: random.random() < 0.2 for name in self.wanted}
        """Whether each is final."""
        self.todos = {}
        for _ in range(random.choice((0, 2, 8, 20, 30))):
            self._add_todo()
        self.timeout = random.choice((60, 300))
        self.turns = random.randint(1, 12)
        self.tokens = random.choice((None, None, 300))
        self._window = random.choice((None, None, None, 2, 6))
        self._attempts = random.randint(1, 3)
        self.workers = random.random() < 0.3
        """Whether each agent has a worktree, from which its work joins a branch."""
        self._commit = self.workers or random.random() < 0.15
        self._parallel_checks = random.choice((1, 2, 8))
        self._fallback = random.random() < 0.3
        self.reviewed = random.random() < 0.2
        self.protected = random.random() < 0.3

    def revise(self):
        random = self._random
        kind = random.randrange(5)
        if kind == 0:
            self.wanted[random.choice(list(self.outcomes))] += 1
        elif kind == 1 and self.todos:
            self.wanted[random.choice(list(self.todos))] += 1
        elif kind == 2 and self.todos:
            del self.todos[random.choice(list(self.todos))]
        elif kind == 3:
            self.turns = max(1, self.turns + random.randint(-4, 2))
        else:
            self._add_todo()

    def check(self, name):
        return f"has {name} {self.wanted[name]}"

    def text(self):
        lines = [f'id = "{GOAL}"', 'objective = "Fill every file."']
        lines += [f'protect = ["{EXAM}"]'] * self.protected
        lines += ["[budget]", f"turns = {self.turns}"]
        lines += [f"tokens = {self.tokens}"] * bool(self.tokens)
        lines += [f"window = {{ hours = 0.05, turns = {self._window} }}"] * bool(self._window)
        lines += ["[turn]", f'timeout = "{self.timeout}s"', 'check_timeout = "30s"']
        lines += ['wait_deadline = "10m"', f"attempts = {self._attempts}"]
        lines += [f"commit = {dumps(self._commit)}", f"parallel_checks = {self._parallel_checks}"]
        lines += ["[host]", 'command = "first"']
        lines += ["[[fallback]]", 'command = "second"'] * self._fallback
        lines += ["[review]", "rounds = 2"] * self.reviewed
        for name, final in self.outcomes.items():
            lines += ["[[outcome]]", f'id = "{name}"', f'check = "{self.check(name)}"']
            lines += [f"final = {dumps(final)}"]
        for name, (outcome, after, checked) in self.todos.items():
            lines += ["[[todo]]", f'id = "{name}"', f'title = "Fill {name}"']
            lines += [f'outcome = "{outcome}"', f'check = "{self.check(name)}"'][: 1 + checked]
            lines += [f'after = ["{after}"]'] * (after in self.todos)
        return "\n".join(lines)

    def _add_todo(self):
        random, name = self._random, f"w{len(self.wanted)}"
        after = random.choice(list(self.todos)) if self.todos and random.random() < 0.3 else None
        self.todos[name] = (random.choice(list(self.outcomes)), after, random.random() < 0.85)
        self.wanted[name] = 1
