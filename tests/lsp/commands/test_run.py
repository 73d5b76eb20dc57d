import os
import subprocess

import pytest

from tests.lsp.client import Failure
from tests.lsp.shop import PLAYBOOK
from tests.playbooks.runbook import RUNBOOK
from tests.project import eventually


def test_a_run_by_its_lenses(shop, connect):
    editor, file = connect(), shop.playbook
    assert list(editor.lenses(file)) == [(6, "▶ Start a run"), (8, "▶ Run step"), (15, "▶ Run step")]
    run = editor.command("run.start", uri=file.as_uri(), params={"REGION": "us; rm x"})
    assert [(each["line"], bool(each["script"])) for each in run["steps"]] == [
        (8, True),
        (14, False),
        (15, True),
    ]
    command = editor.command("run.command", **editor.lenses(file)[8, "▶ Run step"]["arguments"][0])
    assert command["script"] == "printf '%s' \"$REGION\" > made.txt"
    assert (command["environment"], command["cwd"]) == ({"REGION": "us; rm x"}, str(shop.root))
    assert command["warning"] is None
    for lens in ((8, "Mark done"), (8, "✓ Done (undo)"), (8, "Mark done"), (14, "Skip")):
        editor.execute(editor.lenses(file)[lens])
    assert (6, "Running: 2 of 3 steps (abandon)") in editor.lenses(file)
    assert editor.execute(editor.lenses(file)[15, "Mark done"])["finished"]
    assert editor.messages() == ["Finished “Rotate the signing keys”, and left a checkpoint."]
    assert [each["label"] for each in editor.command("overview")["checkpoints"]] == [
        "Ran Rotate the signing keys"
    ]
    assert not shop.git("status", "--porcelain")


def test_a_plain_client_starts_and_ticks_by_code_actions(shop, connect):
    editor, file = connect(clientCommands=[]), shop.playbook
    editor.execute(editor.actions(file, 6)["▶ Start a run"]["command"])
    assert list(editor.actions(file, 8)) == ["Mark done", "Skip"]
    editor.execute(editor.actions(file, 6)["Running: 0 of 3 steps (abandon)"]["command"])
    assert not editor.command("run.get", ref="rotate-keys")["started"]


def test_an_unreviewed_change_gets_a_warning(shop, connect):
    editor = connect()
    editor.command("run.start", ref="rotate-keys")
    editor.open(shop.playbook, changed := PLAYBOOK.replace("made.txt", "other.txt"))
    assert (8, "▶ Run step") not in editor.lenses(shop.playbook)
    editor.save(shop.write(shop.playbook, changed))
    assert (8, "▶ Run step") in editor.lenses(shop.playbook)
    assert (
        "differs from the default branch"
        in editor.command("run.command", ref="rotate-keys", step=1)["warning"]
    )


def test_nothing_runs_in_an_untrusted_workspace(shop, connect):
    editor = connect(trusted=False)
    editor.command("run.start", ref="rotate-keys")
    assert not [title for _, title in editor.lenses(shop.playbook) if "Run step" in title]
    with pytest.raises(Failure, match="not trusted"):
        editor.command("run.command", ref="rotate-keys", step=1)


def test_a_secret_param_is_not_for_show(project, connect):
    project.memory("playbooks/p", "1. Go\n\n   ```sh\n   true\n   ```\n", params="[API_TOKEN, NAME]")
    editor = connect()
    run = editor.command("run.start", ref="p", params={"API_TOKEN": "made-up", "NAME": "x"})
    assert [(each["secret"], each["value"]) for each in run["params"]] == [(True, None), (False, "x")]
    assert editor.command("run.command", ref="p", step=1)["shown"] == ["API_TOKEN=(hidden)", "NAME=x"]


def test_a_steps_variables_and_folder_carry_over_and_blanks_are_named(project, connect):
    project.write("sub/keep", "")
    scripts = ("cd sub; MADE=yes", 'echo "$MADE $NEVER_SET_HERE" > out')
    project.memory("playbooks/p", "".join(f"1. Go\n   ```sh\n   {each}\n   ```\n" for each in scripts))
    editor = connect()
    for step in (1, 2):
        command = editor.command("run.command", ref="p", step=step)
        subprocess.run(
            command["argv"], cwd=command["cwd"], env=os.environ | command["environment"], check=True
        )
        editor.command("run.mark", ref="p", step=step, state="done")
    assert command["warning"] == "Nothing fills in $NEVER_SET_HERE."
    assert (project.root / "sub/out").read_text() == "yes \n"
    assert not list(project.cache.glob("step-*"))


def test_each_block_has_its_lenses_and_a_failure_offers_the_rollback(project, connect):
    file = project.memory("playbooks/job", RUNBOOK)
    project.commit()
    editor = connect()
    editor.command("run.start", ref="job")
    lenses = editor.lenses(file)
    assert lenses[14, "▶ Run step"]["arguments"] == lenses[16, "▶ Run block 1 of 2"]["arguments"]
    undo = editor.command("run.prepare", **lenses[23, "▶ Run block 2 of 2"]["arguments"][0])
    assert (undo["prose"], undo["script"]) == ("Only if that fails, undo it:", "echo undo >> trace")
    editor.command("run.mark", ref="job", step=3, block=1, state="running")
    assert [title for line, title in editor.lenses(file) if line == 16] == ["● Running…"]
    failed = editor.command("run.mark", ref="job", step=3, block=1, exit=2)
    assert failed["message"] == "Step 3, block 1 of 2 failed with exit status 2."
    assert {(16, "✗ Failed: run again"), (27, "▶ Run optional step")} <= set(editor.lenses(file))


def test_a_run_follows_a_rename(project, connect):
    file = project.memory("playbooks/job", RUNBOOK)
    editor = connect()
    editor.command("run.mark", ref="job", step=1, state="done")
    file.rename(renamed := file.with_name("deploy.md"))
    eventually(lambda: (0, "Running: 1 of 3 steps (abandon)") in editor.lenses(renamed))
    assert [each["run"]["id"] for each in editor.command("overview")["runs"]] == ["playbooks/deploy"]
    assert "Step 1: Prerequisites" in editor.command("run.log", ref="deploy")["text"]
