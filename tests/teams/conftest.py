import pytest

from tests.teams.person import PLAYBOOK, Person
from tests.teams.team import TeamRepository


@pytest.fixture
def team(tmp_path):
    return TeamRepository(tmp_path)


@pytest.fixture
def ana(tmp_path, team):
    """A member of a team that has the playbook `restart`."""
    team.publish("playbooks/restart", PLAYBOOK, id="restart", kind="playbook")
    with Person(tmp_path / "ana", team) as person:
        yield person
