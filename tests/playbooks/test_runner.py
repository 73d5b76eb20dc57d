"""The runner as editors use it, with real shells."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from postil.model.errors import BadCall, Refused
from tests.editors import tools
from tests.playbooks.runbook import RUNBOOK, fence, numbered, take, trace


@pytest.fixture
def job(project):
    def written(body, name="playbooks/job", **fields):
        project.memory(name, body, **fields)
        project.commit()
        return project.open().runs

    return written


def reloaded(project, runs):
    runs.close()
    return project.open().runs


def lacking(runs, step, **values):
    return [(each.name, each.required) for each in runs.prepare("job", step, values=values).needs]


def test_blocks_run_one_by_one_and_a_rollback_is_never_next(project, job):
    runs = job(RUNBOOK)
    project.write("healthy", "")
    runs.mark("job", 1, "done")
    take(runs, 2)
    run = take(runs, 3)
    assert (run.to_json()["next"], run.to_json()["next_block"], run.recovery) == (3, 2, ())
    assert runs.prepare("job", 3).prose == "Only if that fails, undo it:"
    run = runs.mark("job", 3, "skipped", block=2)
    assert run.finished and run.to_json()["next"] is None
    assert run.passed_over == "Commands passed over: 1 skipped (step 3); 1 optional (step 4)."
    assert trace(project) == ["build", "switch 41 web"]

    assert take(runs, 4).started == run.started
    assert len(runs.log("job").runs) == len(project.open().list(kind="checkpoint").memories) == 1


def test_a_failure_offers_the_undo_and_the_rollback_each_time(project, job):
    runs = job(RUNBOOK)
    take(runs, 2)
    offers = [("Only if that fails, undo it:", 3, 2), ("Rollback", 4, 1)]
    assert list(take(runs, 3).recovery) == offers
    run = take(runs, 4)
    assert (list(run.recovery), run.states[2], run.finished) == (offers[:1], "failed", None)
    assert list(take(runs, 3).recovery) == offers
    take(runs, 4)
    runs.prepare("job", 3)
    runs.mark("job", 3, "running", block=1)
    runs = reloaded(project, runs)
    assert list(runs.get("job").recovery) == offers
    runs.mark("job", 1, "done")
    assert runs.mark("job", 3, "done").states == ("done",) * 4


def test_a_client_that_names_no_block_gets_the_whole_step(job):
    runs = job(numbered("a") + fence("b") + fence("c", 'sh {"excludeFromRunAll":"true"}'))
    assert runs.launch("job", 1).script == "a\nb"
    assert runs.launch("job", 1, 2).script == "b"


@pytest.mark.parametrize("way", ["reloaded", "by hand", "skipped", "not taken", "from"])
def test_nothing_runs_without_what_an_earlier_step_should_have_set(project, job, monkeypatch, way):
    monkeypatch.setenv("BUILD", "left over")
    runs = job(numbered("BUILD=41; target=$(echo web)", 'echo "$BUILD ${target}" > trace'))
    if way == "reloaded":
        take(runs, 1)
        runs = reloaded(project, runs)
    elif way == "from":
        runs.start("job", first=2)
    elif way != "not taken":
        runs.mark("job", 1, "done" if way == "by hand" else way)
    with pytest.raises(Refused, match=r"needs \$BUILD, \$target from step 1"):
        runs.launch("job", 2)
    assert lacking(runs, 2) == [("BUILD", True), ("target", True)]
    with pytest.raises(BadCall, match="cannot be empty"):
        runs.prepare("job", 2, values={"BUILD": "", "target": "x"})
    take(runs, 2, values={"BUILD": "7", "target": "db"})
    assert trace(project) == ["7 db"]


def test_sourced_and_exported_variables_are_missed_too(project, job):
    project.write("vars.sh", "zone=eu\nexport PROFILE=prod\n")
    runs = job(numbered(". ./vars.sh", 'echo "$zone" >> trace', "printenv PROFILE >> trace", "true"))
    take(runs, 1)
    take(runs, 2)
    runs = reloaded(project, runs)
    assert sorted(lacking(runs, 2)) == [("PROFILE", False), ("zone", True)]
    assert lacking(runs, 3) == [("PROFILE", False)]
    take(runs, 1)
    take(runs, 3)
    assert trace(project) == ["eu", "prod"]


def test_a_value_that_another_process_has_replaced_is_not_used(project, job):
    editor = job(numbered("BUILD=$RANDOM", "echo $BUILD"))
    take(editor, 1)
    take(project.open().runs, 1)
    assert lacking(editor, 2) == [("BUILD", True)]


def test_what_only_looks_like_a_variable_is_not_asked_for(project, job):
    runs = job(
        numbered("LANG=C true; echo x=1", "for x in 1; do echo $x '$y' ${NOT_SET_HERE:-}; done", "true")
    )
    take(runs, 1)
    assert lacking(reloaded(project, runs), 2) == []


def test_a_command_shows_as_running_and_then_as_interrupted(project, job):
    runs, other = job(numbered("true", "true")), project.open().runs
    other.prepare("job", 1)
    runs.prepare("job", 1)
    runs.mark("job", 1, "running", block=1)
    assert other.get("job").to_json()["steps"][0]["activity"] == "running"
    for twice in (
        lambda: runs.prepare("job", 1),
        lambda: other.mark("job", 1, "running", block=1),
        lambda: runs.mark("job", 1, "done"),
        lambda: other.abandon("job"),
    ):
        with pytest.raises(Refused, match="running already"):
            twice()
    runs.close()
    assert other.get("job").block_states[0] == ("interrupted",)
    assert "interrupted last time" in other.prepare("job", 1).warning
    take(other, 1)
    assert [each.action for each in other.log("job").runs[0].events] == ["interrupted", "ran"]


def test_the_right_step_is_ticked_when_the_playbook_is_edited_while_it_runs(project, job):
    runs = job(numbered("true"))
    launch = runs.prepare("job", 1)
    runs.mark("job", 1, "running", block=launch.block)
    project.memory("playbooks/job", numbered("true").replace("1. Do", "1. Tell\n1. Do"))
    assert runs.mark("job", 1, "done", block=1, status=0).states == ("pending", "done")


def test_a_step_that_removes_its_folder_is_followed_from_the_root(project, job):
    runs = job(numbered("mkdir out; cd out", "kept=yes; rmdir ../out", "echo $kept > trace", "true"))
    take(runs, 1)
    take(runs, 2)
    launch = runs.prepare("job", 3)
    assert launch.cwd == str(project.root) and "out is gone" in launch.warning
    take(runs, 3)
    assert trace(project) == ["yes"] and runs.prepare("job", 4).warning is None


def test_a_run_and_its_log_follow_a_renamed_playbook(project, job):
    runs = job(numbered("BUILD=3", "echo $BUILD > trace"))
    held = take(runs, 1)
    shutil.copy(project.root / ".postil/playbooks/job.md", project.root / ".postil/playbooks/copy.md")
    assert not runs.get("copy").started
    (project.root / ".postil/playbooks/job.md").unlink()
    assert [each.playbook.id for each in runs.unfinished()] == ["playbooks/copy"]
    assert runs.ready(held).states == runs.get("copy").states == ("done", "pending")
    assert take(runs, 2, name="copy").finished and trace(project) == ["3"]
    assert [len(each.events) for each in runs.log("copy").runs] == [2]


@pytest.mark.parametrize("value", ["", "  "])
def test_a_required_param_cannot_be_empty(job, value):
    with pytest.raises(BadCall, match="TARGET is required"):
        job(numbered("true"), params="[TARGET]").start("job", {"TARGET": value})


def test_cwd_counts_from_the_playbook_and_stays_in_the_workspace(project):
    project.write("infra/modules/keep", "")
    blocks = [
        ("pwd", "sh"),
        ("cd ..", 'sh {"cwd":"modules"}'),
        ("pwd", "sh { cwd=../.. }"),
        ("pwd", "sh {cwd=no}"),
    ]
    body = "".join(f"## Step {n}\n{fence(*each)}" for n, each in enumerate(blocks))
    project.write("runbooks/job.md", f"---\ncwd: ../infra\n---\n# Job\n{body}")
    project.commit()
    runs = project.open().runs
    assert runs.prepare("job", 2).cwd == str(project.root / "infra/modules")
    take(runs, 2)
    assert runs.prepare("job", 1).cwd == str(project.root / "infra")
    with pytest.raises(Refused, match=r"job\.md:14: .* outside the workspace"):
        runs.prepare("job", 3)
    with pytest.raises(Refused, match=r"job\.md:18: .* not a folder"):
        runs.prepare("job", 4)


def test_an_attribute_that_is_not_honoured_is_named(job):
    info = (
        'sh {"id":"01H","background":"true","interpreter":"dagger shell","terminalRows":"3","promptEnv":"no"}'
    )
    warning = job(numbered("true", info=info)).prepare("job", 1).warning
    assert warning.startswith("Postil does not honour background=true, interpreter=dagger shell:")


@pytest.mark.parametrize(("suffix", "name"), [("adoc", "AsciiDoc"), ("rst", "reStructuredText")])
def test_other_markups_cannot_be_run(project, suffix, name):
    project.write(f"runbooks/job.{suffix}", "Job\n====\n\n[source,bash]\n----\nmake\n----\n")
    project.commit()
    runs = project.open().runs
    assert runs.get(f"runbooks/job.{suffix}").steps == ()
    with pytest.raises(Refused, match=f"is {name}, and cannot be run"):
        runs.start(f"runbooks/job.{suffix}")


def test_a_changed_param_is_said_and_each_step_keeps_its_own_in_the_log(project, job):
    runs = job(numbered("name=q-$QUEUE", "echo $name"), params="[QUEUE]")
    take(runs, 1, values={"QUEUE": "mail"})
    assert runs.start("job", {"QUEUE": "sms"}, resume=True).warnings == "Step 1 was taken with QUEUE=mail."
    assert lacking(runs, 2) == [("name", True)]
    run = runs.mark("job", 2, "done")
    assert [each.params for each in runs.log("job").runs[0].events] == [{"QUEUE": "mail"}, {"QUEUE": "sms"}]
    assert "Do 1 (done, with QUEUE=mail)" in project.open().get(run.checkpoint).body


def test_the_log_outlasts_its_runs(project, job):
    runs = job(numbered("echo $((6000 + 789)); exit 3", "a", "b"))
    take(runs, 1)
    runs.mark("job", 1, "skipped", note="known *flake*")
    runs.mark("job", 2, "done")
    runs.mark("job", 3, "done")
    runs.start("job")
    runs.abandon("job")
    runs.start("job")
    log = project.open().runs.log("job")
    assert [(each.outcome, bool(each.ended)) for each in log.runs] == [
        ("open", False),
        ("abandoned", True),
        ("finished", True),
    ]
    assert [(each.step, each.action, each.exit) for each in log.runs[2].events] == [
        (1, "ran", 3),
        (1, "skipped", None),
        (2, "done", None),
        (3, "done", None),
    ]
    assert "failed, exit status 3" in log.markdown() and r"Note: known \*flake\*" in log.markdown()
    assert "6789" not in log.markdown()


def test_open_runs_lead_the_briefing(project, job):
    runs = job(RUNBOOK)
    assert project.open().recall().to_json()["runs"] == []
    runs.mark("job", 1, "done")
    (row,) = project.open().recall().to_json()["runs"]
    assert (row["title"], row["age"], row["next"]) == (
        "Deploy the mailer",
        "just now",
        {"step": 2, "title": "Build", "state": "pending"},
    )
    assert project.run("recall").stdout.startswith("Open runs\n  Deploy the mailer")


def test_no_secret_and_no_variable_reaches_the_disk(project, job):
    params = "[{name: API_TOKEN, default: none}]"
    runs = job(
        numbered('URL="x-$API_TOKEN"; N=$((9000 + 876543))', 'test "$API_TOKEN" != none'), params=params
    )

    def leaks():
        files = [*project.home.parent.rglob("*"), *project.root.rglob("*")]
        data = b"".join(each.read_bytes() for each in files if each.is_file())
        return [each for each in (b"hush-hush", b"885543") if each in data]

    take(runs, 1, values={"API_TOKEN": "hush-hush"})
    assert not leaks()
    runs = reloaded(project, runs)
    assert runs.start("job", resume=True).params == {}
    assert lacking(runs, 2) == [("API_TOKEN", False)]
    runs.start("job", {"API_TOKEN": "hush-hush"}, resume=True)
    runs.mark("job", 1, "skipped", note="tried hush-hush")
    assert take(runs, 2).finished and not leaks()


@pytest.mark.slow
def test_powershell_gets_its_params_and_fails_with_a_program(project, job, monkeypatch):
    monkeypatch.setenv("PATH", f"{tools.powershell().parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DOTNET_ROOT", str(tools.powershell().parent.parent / "lib/dotnet"))
    monkeypatch.setenv("HOME", str(project.home.parent))
    scripts = (
        '$glob = "$TARGET/*"',
        'Set-Content trace "$glob $env:TARGET"\ngit no-such-command\nSet-Content trace after',
    )
    runs = job(numbered(*scripts, info="powershell"), params="[TARGET]")
    take(runs, 1, values={"TARGET": "out"})
    assert take(runs, 2).states == ("done", "failed")
    assert trace(project) == ["out/* out"]
    assert lacking(reloaded(project, runs), 2) == [("glob", True)]


def test_a_command_still_runs_when_postil_has_gone(project, job):
    job(numbered("touch trace"))
    program = "import json, postil; print(json.dumps(postil.Workspace().runs.launch('job', 1).argv))"
    said = subprocess.check_output([sys.executable, "-c", program], cwd=project.root)
    assert subprocess.call(json.loads(said), cwd=project.root) == 0 and (project.root / "trace").exists()


def test_a_rollback_gets_what_the_failed_block_had_set_and_nothing_else(project, job):
    body = (
        numbered("old=7; new=$(exit 4); later=1", "echo $new $later")
        + f"## Rollback\n{fence('echo $old > trace')}"
    )
    runs = job(body)
    take(runs, 1)
    assert runs.log("job").runs[0].events[0].exit == 4
    assert lacking(runs, 2) == [("new", True), ("later", True)]
    take(runs, 3)
    assert trace(project) == ["7"]


@pytest.mark.parametrize("script", ["a=1; exit 0", "trap 'touch trapped' EXIT; set -ux; a=1"])
def test_variables_carry_over_however_a_script_ends(project, job, script):
    runs = job(numbered(f"b=$(true); {script}", "echo $a$b > trace"))
    take(runs, 1)
    assert runs.prepare("job", 2).warning == "An earlier step left $b empty."
    take(runs, 2)
    assert trace(project) == ["1"] and (project.root / "trapped").exists() == ("trap" in script)


def test_finishing_names_the_commands_that_are_never_offered(job):
    run = job(f"1. One\n\n{fence('del x', 'cmd')}\n> ```sh\n> a\n> ```\n").mark("job", 1, "done")
    assert run.passed_over == "Commands passed over: 2 in a quote or for another shell (line 3, 7)."


@pytest.mark.parametrize(
    ("script", "said"),
    [("true\nrm -r \\ \n  old", "Line 2 of the command has a space after"), ("rm\xa0old", "no-break space")],
)
def test_whitespace_that_changes_a_command_is_pointed_out(project, script, said):
    project.write(".postil/playbooks/job.md", numbered(script, "rm -r \\\n  old").encode())
    runs = project.open().runs
    assert said in runs.prepare("job", 1).warning and runs.prepare("job", 1).script == script
    assert runs.prepare("job", 2).warning is None


def test_a_variable_that_an_earlier_step_sets_is_no_blank(project):
    project.write(".postil/playbooks/job.md", numbered("QUEUE=mail", "echo $QUEUE $OTHER_THING").encode())
    assert project.open().runs.prepare("job", 2).warning == "Nothing fills in $OTHER_THING."
