"""Setup merges with a person's files, can be repeated, and can be undone."""

import json
import shlex
from codecs import BOM_UTF8

import pytest

from adapters.hosts.setup.performing import PIN
from turnkeep.core.admin.setup import apply
from turnkeep.core.base.problem import BadInput, Refused
from turnkeep.core.ports.host_setup import Pin

HOOKS = {"codex": ".codex/hooks.json", "claude": ".claude/settings.local.json"}
CONFIG = ".codex/config.toml"
THEIR_HOOK = {"hooks": [{"type": "command", "command": "say 'fini — ✓"}]}
THEIR_CONFIG = """\
# How we use Codex.
model = "big"  # not the small one

[sandbox_workspace_write]
writable_roots = ["/data"]  # fixtures

[mcp_servers.docs]
command = "docs"

# Colours.
[tui]
theme = "dark"
"""
THEIRS = {
    "codex": {
        "AGENTS.md": "# Rules\n\nBe brief.\n",
        CONFIG: THEIR_CONFIG,
        HOOKS["codex"]: json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}, indent=4, ensure_ascii=False),
    },
    "claude": {
        "CLAUDE.md": "# Rules\n\nBe brief.",
        ".mcp.json": json.dumps({"mcpServers": {"docs": {"command": "docs"}}}, indent="\t") + "\n",
        HOOKS["claude"]: json.dumps(
            {"n": 2**70, "permissions": {"allow": ["Bash(ls *)"]}, "hooks": {"Stop": [THEIR_HOOK]}},
            indent=2,
            ensure_ascii=False,
        ),
    },
}
each_host = pytest.mark.parametrize("host", HOOKS)


def fill(project, host, save=str.encode):
    for name, text in THEIRS[host].items():
        project.write(name, save(text))


@each_host
def test_a_preview_shows_the_changes_and_the_trust_step_and_writes_nothing(project, host):
    plan = project.preview(host)
    assert project.snapshot() == {}
    assert {change.action for change in plan.changes} == {"create"}
    # Codex's login shell would not find a bare `turnkeep` here.
    program = {"codex": shlex.join(PIN.prefix), "claude": "turnkeep"}[host]
    assert f"+1. Run `{program} next`" in plan.changes[0].diff
    assert "/hooks" in plan.notes[0]


@each_host
def test_each_hook_is_pinned_and_comes_after_the_persons_own(project, host):
    fill(project, host)
    project.setup(host)
    hooks = project.load(HOOKS[host])["hooks"]
    shown = {"codex": "PostToolUse", "claude": "PostToolBatch"}[host]
    assert set(hooks) >= {shown, "PreCompact", "SessionStart", "Stop", "SessionEnd"}
    assert hooks["Stop"][0] == THEIR_HOOK
    argv = [*PIN.prefix, "hook", "--host", host, "--home", PIN.home, "--store", "sqlite"]
    assert all(shlex.split(g[-1]["hooks"][0]["command"]) == argv for g in hooks.values())


@each_host
@pytest.mark.parametrize("mcp", [False, True])
@pytest.mark.parametrize("line_end", [None, "\n", "\r\n"])
def test_a_repeat_changes_nothing_and_removal_restores_every_byte(project, host, mcp, line_end):
    if line_end:
        fill(project, host, lambda text: text.replace("\n", line_end).encode())
    before = project.snapshot()
    assert project.setup(host, mcp=mcp).changes
    assert project.setup(host, mcp=mcp).changes == ()
    project.setup(host, remove=True)
    assert project.snapshot() == before
    assert project.setup(host, remove=True).changes == ()


@each_host
def test_a_byte_order_mark_is_kept_except_in_json(project, host):
    fill(project, host, lambda text: BOM_UTF8 + text.encode())
    project.setup(host, mcp=True)
    for name in THEIRS[host]:
        assert project.snapshot()[name].count(BOM_UTF8) == (not name.endswith(".json"))
    project.write(HOOKS[host], BOM_UTF8 + project.snapshot()[HOOKS[host]])
    project.setup(host, mcp=True)
    assert project.snapshot()[HOOKS[host]].startswith(b"{")


@each_host
def test_another_pin_replaces_the_old_one_everywhere(project, host):
    fill(project, host)
    before = project.snapshot()
    project.setup(host, mcp=True, on_path=False)
    moved = Pin(("/new/python", "-m", "turnkeep"), "/elsewhere", "file")
    project.setup(host, mcp=True, on_path=False, pin=moved)
    written = b"".join(filter(None, project.snapshot().values()))
    assert b"/elsewhere" in written
    assert b"my tools" not in written
    assert b"/state" not in written
    project.setup(host, remove=True)
    assert project.snapshot() == before


def test_a_hook_added_later_keeps_the_position_that_codex_trusts_it_by(project):
    project.setup("codex")
    settings = project.load(HOOKS["codex"])
    settings["hooks"]["Stop"].append(THEIR_HOOK)
    project.write(HOOKS["codex"], json.dumps(settings))
    project.setup("codex", pin=PIN._replace(store="file"))
    assert project.load(HOOKS["codex"])["hooks"]["Stop"][1:] == [THEIR_HOOK]


@pytest.mark.parametrize(
    "config",
    [
        'sandbox_workspace_write.writable_roots = ["/data"]\nmcp_servers.a.command = "a"\nx = 1\n',
        "sandbox_workspace_write = { network_access = true }\nmcp_servers = { a = { b = 1 } }\n",
        '[sandbox_workspace_write]\nwritable_roots = [\n  # Why.\n  "/data", # Here.\n]\n',
        "[mcp_servers.a]\nb = 1\n[tui]\nc = 2\n[mcp_servers.d]\ne = 3",
        "# Only a comment.\n",
    ],
)
def test_toml_in_any_style_keeps_its_values_and_comments(project, config):
    project.write(CONFIG, config)
    before = project.load(CONFIG)
    project.setup("codex", mcp=True)
    installed = project.load(CONFIG)
    assert installed["sandbox_workspace_write"]["writable_roots"][-1] == PIN.home
    assert installed["mcp_servers"]["turnkeep"]["args"][0] == "mcp"
    assert installed.get("x") == before.get("x")
    project.setup("codex", remove=True)
    assert project.load(CONFIG) == before
    assert project.snapshot()[CONFIG].count(b"#") == config.count("#")


def test_removal_keeps_what_the_person_wrote_below_our_parts(project):
    project.setup("codex", mcp=True)
    for name, more in {CONFIG: b"\n# Mine.\n[tui]\na = 1\n", "AGENTS.md": b"\nMine.\n"}.items():
        project.write(name, project.snapshot()[name] + more)
    project.setup("codex", remove=True)
    assert project.load(CONFIG) == {"tui": {"a": 1}}
    assert b"# Mine." in project.snapshot()[CONFIG]
    assert project.snapshot()["AGENTS.md"] == b"Mine.\n"


@pytest.mark.parametrize(
    ("host", "name", "content", "cause"),
    [
        ("codex", HOOKS["codex"], '{\n"hooks": }', "line 2"),
        ("codex", HOOKS["codex"], "[]", "JSON object"),
        ("codex", HOOKS["codex"], "[" * 100_000, "nested too deeply"),
        ("codex", HOOKS["codex"], '{"hooks": []}', "`hooks`"),
        ("codex", HOOKS["codex"], '{"hooks": {"Stop": {}}}', "`Stop`"),
        ("codex", HOOKS["codex"], '{"hooks": {"Stop": [1]}}', "a hook that"),
        ("codex", CONFIG, "a = = 1", "not valid TOML"),
        ("codex", CONFIG, "sandbox_workspace_write.writable_roots = 1", "`writable_roots`"),
        ("codex", CONFIG, '[mcp_servers.turnkeep]\ncommand = "mine"', "setup did not add"),
        ("codex", "AGENTS.md", "<!-- turnkeep setup codex: begin -->\nMine.", "one line"),
        ("claude", "CLAUDE.md", "é".encode("utf-16"), "UTF-8"),
        ("claude", HOOKS["claude"], '{"a": 1, "a": 2}', "`a` twice"),
        ("claude", HOOKS["claude"], '{"permissions": {"allow": null}}', "`allow`"),
        ("claude", ".mcp.json", "// Servers\n{}", "not valid JSON"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_file_is_named_and_nothing_is_written(project, host, name, content, cause):
    project.write(name, content)
    before = project.snapshot()
    with pytest.raises(BadInput) as refusal:
        project.setup(host, mcp=True)
    assert name in refusal.value.message
    assert cause in refusal.value.message
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("pin", "code"),
    [
        (PIN._replace(store="postgresql://me:secret@db/x"), "password_in_store"),
        (PIN._replace(store="postgresql://db/x?user=me&password=secret"), "password_in_store"),
        (PIN._replace(prefix=("turnkeep",)), "relative_path"),
        (PIN._replace(home="state"), "relative_path"),
    ],
)
def test_a_pin_is_absolute_and_holds_no_password(project, pin, code):
    with pytest.raises(BadInput) as refusal:
        project.setup("codex", pin=pin)
    assert refusal.value.code == code
    assert "secret" not in str(refusal.value)


def test_a_file_edited_after_the_preview_is_not_overwritten(project):
    plan = project.preview("codex")
    project.write(HOOKS["codex"], "{}")
    with pytest.raises(Refused):
        project.run(apply(plan))
    assert project.snapshot() == {".codex": None, HOOKS["codex"]: b"{}"}


def test_two_hosts_that_share_a_linked_file_are_removed_separately(project):
    project.write("AGENTS.md", "Be brief.\n")
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    project.setup("codex")
    with_codex = project.snapshot()
    project.setup("claude")
    project.setup("claude", remove=True)
    assert project.snapshot() == with_codex
    assert (project.root / "CLAUDE.md").is_symlink()


def test_the_instructions_move_to_the_file_that_codex_reads(project):
    project.setup("codex")
    project.write("AGENTS.override.md", "Mine.\n")
    project.setup("codex", on_path=False, agent_options=("--store", "file"))
    assert "AGENTS.md" not in project.snapshot()
    told = project.snapshot()["AGENTS.override.md"]
    assert b"`'/opt/my tools/turnkeep' next --store file`" in told
