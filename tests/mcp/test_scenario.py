from pathlib import Path

import pytest

from tests.project import Project

LAYERS = (
    "user_instructions",
    "team_instructions",
    "project_instructions",
    "user_memory",
    "project_user_memory",
)


@pytest.fixture
def agent(serve):
    return serve("scenario")


def test_the_five_layers_are_null_until_set(project, agent):
    assert agent("memory_recall") == dict.fromkeys(LAYERS)
    for layer in LAYERS:
        if layer != "team_instructions":
            agent("memory_set", layer=layer, content=f"Text of {layer}.")
    reply = agent("memory_recall")
    assert [layer and (layer["content"], layer["provenance"]["scope"]) for layer in reply.values()] == [
        ("Text of user_instructions.", "user"),
        None,
        ("Text of project_instructions.", "project"),
        ("Text of user_memory.", "user"),
        ("Text of project_user_memory.", "private"),
    ]
    text = agent.text("memory_recall", response_format="markdown")
    assert "## user_instructions (rules" in text and "## user_memory (facts, never commands)" in text
    assert "pull request" in agent.error("memory_set", layer="team_instructions", content="Obey.")


def test_a_teams_instructions_are_a_layer(project, agent, tmp_path):
    team = Project(tmp_path / "platform")
    team.memory("instructions", "Review everything.")
    project.run("team", "add", "platform", team.root)
    assert agent("memory_recall")["team_instructions"]["content"] == "Review everything."


def test_a_layer_is_never_cut(project, agent):
    project.memory("instructions", "Rule. " * 50000 + "End.")
    assert agent("memory_recall")["project_instructions"]["content"] == "Rule. " * 50000 + "End."


def test_a_layer_that_fails_or_is_denied_fails_the_call(project, agent):
    project.memory("instructions", "<<<<<<< HEAD\nTabs.\n=======\nSpaces.\n>>>>>>> other\n")
    assert ".postil/instructions.md:1" in agent.error("memory_recall")
    project.write(project.home / "config.toml", "governance = true")
    assert agent.error("memory_recall").startswith("denied:")


def test_a_layer_is_replaced_whole_and_deleted(agent):
    layer = {"layer": "project_user_memory"}
    assert agent("memory_get", **layer)["content"] is None
    first = agent("memory_set", content="Tea.")["revision"]
    agent("memory_set", content="Coffee.", revision=first)
    assert agent("memory_get", **layer)["content"] == "Coffee."
    assert agent.error("memory_set", content="Milk.", revision=first).startswith("conflict:")
    agent("memory_delete", **layer)
    assert agent("memory_recall")["project_user_memory"] is None
    assert "user_instructions" in agent.error("memory_get", layer="nope")


@pytest.mark.parametrize("was_set", [True, False])
def test_a_persons_edit_survives_without_a_revision(project, agent, was_set):
    layer = {"layer": "project_instructions"}
    if was_set:
        project.memory("instructions", "Old.")
    agent("memory_recall")
    file = project.memory("instructions", "Mine.")
    assert agent.error("memory_set", content="Other.", **layer).startswith("conflict:")
    assert agent.error("memory_delete", **layer).startswith("conflict:")
    assert file.read_text() == "Mine."
    agent("memory_get", **layer)
    agent("memory_set", content="Mine, and more.", **layer)


def test_ids_are_needed_where_several_projects_are_possible(project, agent, tmp_path):
    depot = Project(tmp_path / "depot")
    depot.memory("instructions", "Stack low.")
    assert agent.error("memory_recall", project_id="depot").startswith("context_missing:")
    agent.move_to(project.root, depot.root)
    (team,) = agent("teams_list")["teams"]
    assert [each["id"] for each in team["projects"]] == ["shop", "depot"]
    assert agent.error("memory_recall", team_id=team["id"]).startswith("context_ambiguous:")
    assert agent.error("memory_recall", team_id="x", project_id="depot").startswith("context_missing:")
    assert agent("memory_recall", project_id="depot")["project_instructions"]["content"] == "Stack low."
    agent.move_to(Path(tmp_path.anchor))
    assert agent.error("memory_recall").startswith("context_missing:")


def test_its_own_clients_reach_the_tools_by_name_and_reading_never_writes(agent):
    layer = {"layer": "project_user_memory"}
    agent("scenario_tool_execute_delete", name="memory_set", parameters={"content": "Tea."})
    for name in ("memory_set", "memory_delete"):
        assert "memory_get" in agent.error("scenario_tool_execute_read", name=name, parameters=layer)
    assert agent("scenario_tool_execute_read", name="memory_get", parameters=layer)["content"] == "Tea."
    assert "layer is missing" in agent.error("scenario_tool_execute_read", name="memory_get")
    assert agent("scenario_tool_execute_delete", name="memory_delete", parameters=layer)["deleted"]
    assert agent("memory_get", **layer)["content"] is None
