import re
import subprocess

import pytest

from release.generated import DOCS, every_command, pages
from support.command import Project
from turnkeep.core.rules.goal_file.reading import parse_goal

PAGES = [*sorted(DOCS.parent.glob("*.md")), *sorted(DOCS.glob("*.md"))]


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "Run `make docs`."


@pytest.mark.parametrize(
    "page", [page for page in PAGES if fenced(page, "console")], ids=lambda page: page.name
)
def test_the_transcripts_are_what_the_commands_print(page, tmp_path):
    """In a transcript, `...` stands for any text."""
    project = Project(tmp_path)
    typed = re.findall(
        r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(fenced(page, "console")), re.MULTILINE
    )
    assert typed
    for command, shown in typed:
        printed = subprocess.run(
            command, shell=True, cwd=project.root, env=project.env, capture_output=True, text=True
        )
        pattern = ".*".join(re.escape(part.strip("\n")) for part in shown.split("..."))
        assert re.fullmatch(pattern, printed.stdout.strip("\n"), re.DOTALL), printed


def test_the_python_example_runs():
    (example,) = fenced(DOCS / "python-api.md", "python")
    names = {}
    exec(example, names)
    assert names["simulation"].status()["state"] == "proved"


def test_each_whole_goal_file_in_the_manual_is_valid():
    examples = [text for page in PAGES for text in fenced(page, "toml") if "objective =" in text]
    assert examples
    for text in examples:
        assert parse_goal(text.encode()).terms.outcomes


def test_each_command_and_option_in_the_manual_exists():
    options = {
        words: {flag for param in command.params for flag in param.opts} | {"--help"}
        for words, command in every_command()
    }
    for page in PAGES:
        for line in re.findall(r"(?:^|`|\$ )turnkeep ([a-z][^`\n|&#]*)", page.read_text()):
            words = re.sub(r"'[^']*'|\"[^\"]*\"", "", line).split()
            name = next((n for n in (" ".join(words[:2]), words[0]) if n in options), None)
            flags = {word.partition("=")[0] for word in words if word.startswith("--")}
            assert flags <= options.get(name, set()), f"{page.name}: turnkeep {line}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_each_link_leads_to_a_file_and_its_heading():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"


def test_each_source_path_in_the_manual_exists():
    root = DOCS.parent
    layers = [root / layer / "turnkeep" for layer in ("core", "adapters", "interpreter", "cli")]
    bases = [root, *layers, *(layer / layer.parent.name for layer in layers)]
    for page in (DOCS / "architecture.md", DOCS / "guarantees.md", root / "CONTRIBUTING.md"):
        for path in re.findall(r"`([a-z_]+/[a-z_/]*(?:\.py)?)`", page.read_text()):
            assert any((base / path).exists() for base in bases), f"{page.name}: {path}"


def test_the_manual_is_short_enough_to_read():
    assert sum(len(page.read_bytes()) for page in DOCS.glob("*.md")) <= 110_000
