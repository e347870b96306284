"""Two mistakes that the type checker misses."""

import ast
import pkgutil
from concurrent.futures import Executor
from importlib import import_module
from pathlib import Path

import pytest

import turnkeep.cli
import turnkeep.core
import turnkeep.testing
from support.goals import goal, rig_of
from turnkeep.core.base.program import Effect
from turnkeep.core.ports.ledger import Atomically
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.loop import method_for

CORE = Path(turnkeep.core.__file__).parent
WAYS_IN = [Path(package.__file__).parent for package in (turnkeep.cli, turnkeep.testing)]


def descendants(kind):
    return {each for child in kind.__subclasses__() for each in (child, *descendants(child))}


@pytest.fixture(scope="module")
def effects():
    for module in pkgutil.walk_packages([str(CORE)], "turnkeep.core."):
        import_module(module.name)
    return [
        kind for kind in descendants(Effect) if kind.__module__.startswith("turnkeep.core.ports.")
    ]


def test_every_effect_has_an_interpreter_method(effects):
    names = {kind.__name__ for kind in effects}
    assert {"Debit", "RunHost", "WriteCapture"} <= names
    assert [name for name in names if not hasattr(Interpreter, method_for(name))] == []


def test_no_two_effects_share_a_name(effects):
    places = {(kind.__name__, kind.__module__) for kind in effects}
    assert len(places) == len(dict(places))


def functions(tree):
    kinds = ast.FunctionDef | ast.AsyncFunctionDef
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def gives_steps(function):
    return function.returns and ast.unparse(function.returns).startswith(("Steps[", "Program["))


def forgotten(modules, effects):
    """Lines that make an effect or a program, and drop it or use it as if it were its answer."""
    programs = {
        f"{module}.{function.name}"
        for module, tree in modules.items()
        for function in functions(tree)
        if gives_steps(function)
    }
    methods = stepping_methods(modules.values())
    for module, tree in modules.items():
        imported = {
            alias.asname or alias.name: f"{node.module}.{alias.name}"
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        for parent in ast.walk(tree):
            for call in ast.iter_child_nodes(parent):
                if not isinstance(call, ast.Call):
                    continue
                first, dot, rest = ast.unparse(call.func).partition(".")
                name = imported.get(first, f"{module}.{first}") + dot + rest
                is_method = first not in imported and getattr(call.func, "attr", None) in methods
                lazy = is_method or name in programs or name in effects
                if lazy and not is_handed_on(call, parent, tree):
                    yield f"{module}:{call.lineno}"


def stepping_methods(trees):
    """The syntax tree has no types, so a name that an ordinary method bears too is left out."""
    classes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    methods = [method for each in classes for method in functions(each)]
    ordinary = {method.name for method in methods if not gives_steps(method)}
    ordinary |= {name for kind in (dict, list, set, str, Executor) for name in dir(kind)}
    return {method.name for method in methods} - ordinary


def is_handed_on(call, parent, tree):
    if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name):
        return any(
            isinstance(use, ast.Name) and use.id == parent.targets[0].id
            for node in ast.walk(tree)
            if isinstance(node, ast.YieldFrom | ast.Call)
            for use in ast.iter_child_nodes(node)
        )
    if isinstance(parent, ast.IfExp):
        return call is not parent.test
    return isinstance(parent, ast.YieldFrom | ast.Return | ast.Lambda | ast.Call | ast.keyword)


def test_no_yield_from_is_forgotten(effects):
    modules = {
        ".".join(path.relative_to(folder.parents[1]).with_suffix("").parts): ast.parse(
            path.read_bytes()
        )
        for folder in (CORE, *WAYS_IN)
        for path in folder.rglob("*.py")
    }
    names = {f"{kind.__module__}.{kind.__name__}" for kind in effects}
    assert list(forgotten(modules, names)) == []

    admission = (CORE / "turn" / "admission.py").read_text()
    spoilt = admission.replace("yield from WriteCapture(", "WriteCapture(")
    assert len(list(forgotten({"admission": ast.parse(spoilt)}, names))) == 1


@pytest.mark.parametrize(
    ("line", "is_mistake"),
    [
        ("Write()", True),
        ("settle()", True),
        ("turn.settle()", True),
        ("exam.conclude()", True),
        ("other.settle()", False),
        ("yield settle()", True),
        ("if settle(): pass", True),
        ("return not settle()", True),
        ("answer = settle()", True),
        ("yield from settle()", False),
        ("return settle()", False),
        ("yield from Atomically(settle())", False),
        ("steps = settle(); yield from steps", False),
    ],
)
def test_the_search_tells_a_forgotten_yield_from(line, is_mistake):
    sources = {
        "core.turn": "def settle() -> Steps[None]: ...",
        "core.exam": "class Exam:\n def conclude(self) -> Steps[None]: ...",
        "caller": f"from core import turn\nfrom core.turn import Write, settle\n{line}",
    }
    modules = {name: ast.parse(source) for name, source in sources.items()}
    assert list(forgotten(modules, {"core.turn.Write"})) == ["caller:3"] * is_mistake


def test_an_effect_must_say_whether_it_changes_anything():
    with pytest.raises(TypeError, match="must extend Query or Action"):
        type("Forgetful", (Effect,), {})


def test_slow_work_is_refused_under_the_write_lock():
    run = Interpreter(rig_of(goal()).world, "demo").perform
    with pytest.raises(AssertionError, match="too slow for the write lock"):
        run(Atomically(iter(Fingerprint("/project"))))
    assert run(Atomically(iter(IsFolder("/project"))))
