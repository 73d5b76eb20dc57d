import pytest

from tests.history.proxy import commit_fix


@pytest.fixture
def fix(project):
    return commit_fix(project)
