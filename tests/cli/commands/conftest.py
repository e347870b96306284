import pytest

from support.command import LOCAL_STORES, Project


@pytest.fixture
def project(tmp_path):
    """Every path of it has a space, quotes and another script."""
    return Project(tmp_path / 'it\'s "a" 项目')


@pytest.fixture(params=LOCAL_STORES)
def on_disk(request, tmp_path):
    """A project on each store that processes share."""
    return Project(tmp_path, request.param)
