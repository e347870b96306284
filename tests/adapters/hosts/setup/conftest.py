import pytest

from adapters.hosts.setup.performing import Project


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "my project"
    root.mkdir()
    return Project(root)
