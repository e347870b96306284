import pytest

from support.postgres import postgres_url  # noqa: F401


@pytest.fixture
def plan():
    """Commits and applies a goal whose todos each ask for a file of their own name."""

    def commit_and_apply(project, todos):
        goal = (
            f'id = "files"\nobjective = "Write the files."\n[turn]\ncommit = true\n'
            f'[[outcome]]\nid = "all"\ncheck = "cat {" ".join(todos)}"\n'
        )
        for todo in todos:
            goal += f'[[todo]]\nid = "{todo}"\ntitle = "Write {todo}"\ncheck = "cat {todo}"\n'
        project.write("turnkeep.toml", goal)
        project.write(".gitignore", "*.local\n")
        project.git("add", ".")
        project.git("commit", "-qm", "Start")
        project.json("apply")

    return commit_and_apply
