"""Sources below a named folder, behind links and includes, in other languages, and with sample keys."""

import json

import pytest

from postil.markdown.credentials import find_credentials


def listed(project):
    return {hit.memory.id: hit for hit in project.open().list("*", status="all", superseded=True).memories}


def kinds(project):
    return {name: (hit.memory.source, hit.memory.kind) for name, hit in listed(project).items()}


def anchors(project, name):
    return [each.at for each in listed(project)[name].memory.anchors]


@pytest.mark.parametrize("source", ['"docs"', '"."', '{ path = "docs", kind = "lesson" }'])
def test_the_more_specific_reader_wins_below_a_named_folder(project, source):
    project.write(".postil/config.toml", f"sources = [{source}]\n")
    project.write("docs/guide.md", "# Guide\n\nText.")
    project.write("docs/team/adr/0001-soap.md", "# Use SOAP\n\nStatus: rejected")
    project.write("docs/runbooks/db/restore.md", "# Restore\n\n1. Stop.")
    assert kinds(project) == {
        "docs/guide.md": ("notes", "lesson"),
        "docs/team/adr/0001-soap.md": ("adr", "decision"),
        "docs/runbooks/db/restore.md": ("runbook", "playbook"),
    }
    assert listed(project)["docs/team/adr/0001-soap.md"].memory.status == "obsolete"


def test_write_ups_steering_and_subagents_are_found(project):
    header = "date: 2025-03-01\nsymptoms:\n  - pool exhausted after 30s\nrelated_files: [db.py]"
    project.write("docs/solutions/db/pool.md", f"---\n{header}\n---\n# Close the cursor")
    project.write("docs/postmortems/2024-05-06-outage.md", "# The outage\n\nIt fell.")
    project.write("docs/postmortems/README.md", "# Post-mortems")
    project.write("docs/postmortems/template.md", "# Title")
    project.write(
        ".kiro/steering/api.md", "---\ninclusion: fileMatch\nfileMatchPattern: 'api/**/*.ts'\n---\nREST."
    )
    project.write(".claude/agents/reviewer.md", "---\ndescription: Reviews code\n---\nYou review.")
    assert kinds(project) == {
        "docs/solutions/db/pool.md": ("solution", "lesson"),
        "docs/postmortems/2024-05-06-outage.md": ("postmortem", "incident"),
        ".kiro/steering/api.md": ("kiro", "convention"),
        ".claude/agents/reviewer.md": ("subagent", "playbook"),
    }
    assert anchors(project, ".kiro/steering/api.md") == ["api/**/*.ts"]
    assert anchors(project, "docs/solutions/db/pool.md") == ["db.py"]
    assert listed(project)["docs/postmortems/2024-05-06-outage.md"].memory.created.year == 2024
    assert project.open().recall("Error: pool exhausted after 30s", raw=True).memories[0].explains


def test_what_a_rule_file_includes_is_a_rule_for_the_same_folder(project):
    project.write("CLAUDE.md", "Follow @docs/style.md, not `@docs/no.md`, @../out.md or @mine.md. See @.env")
    project.write("docs/style.md", "# Style\n\nAlso @naming.md")
    project.write("docs/naming.md", "# Naming\n\nBack to @style.md")
    project.write("web/CLAUDE.md", "@../docs/web.md")
    for name in ("docs/web.md", "docs/no.md", "mine.md", ".env"):
        project.write(name, "Text.")
    project.write(".gitignore", "mine.md\n")
    names = ("CLAUDE.md", "docs/style.md", "docs/naming.md", "docs/web.md")
    assert kinds(project) == dict.fromkeys(names, ("claude", "convention"))
    assert (anchors(project, "docs/web.md"), anchors(project, "docs/style.md")) == (["web/**"], [])


@pytest.mark.parametrize("real", [".agents", "tools/ai"])
def test_rules_behind_a_linked_folder(project, real):
    project.write(f"{real}/rules/go.md", "---\npaths: ['**/*.go']\n---\nWrap errors.")
    (project.root / ".claude").symlink_to(real)
    assert kinds(project) == {f"{real}/rules/go.md": ("claude", "convention")}
    assert anchors(project, f"{real}/rules/go.md") == ["**/*.go"]


@pytest.mark.parametrize(
    ("text", "status", "stated"),
    [
        ("# A\n\n## État\n\nRemplacé par [B](0002-b.md)", "obsolete", None),
        ("# A\n\n## Statut\n\nAcceptée, sera remplacée par B", "active", None),
        ("# A\n\nStatus: Abgelehnt", "obsolete", None),
        ("# A\n\nStatus: Akzeptiert, teilweise ersetzt durch ADR-2", "active", None),
        ("# A\n\n* Estado: Rechazado", "obsolete", None),
        ("# A\n\n## Estado\n\nPropuesta", "proposed", None),
        ("---\nstage: discontinued\n---\n# A", "obsolete", None),
        ("---\nstatus: accepted\nstage: draft\n---\n# A", "active", None),
        ("# A\n\n## Status\n\nHylätty", "active", "Hylätty"),
        ("---\nstatus: parked\n---\n# A", "active", "parked"),
        ("# A\n\nNo status at all.", "active", None),
    ],
)
def test_statuses_in_other_words(project, text, status, stated):
    project.write("docs/adr/0001-a.md", text)
    project.write("docs/adr/0002-b.md", "# B")
    row = listed(project)["docs/adr/0001-a.md"].to_json()
    assert (row["status"], row.get("stated_status")) == (status, stated)
    assert (row["superseded_by"] == "docs/adr/0002-b.md") == ("0002-b" in text)


@pytest.mark.parametrize("text", ["---\nstart-date: 2021-03-04\n---\n# A", "# A\n\nDatum: 4.3.2021"])
def test_dates_in_other_words(project, text):
    project.write("docs/adr/0001-a.md", text)
    assert f"{listed(project)['docs/adr/0001-a.md'].memory.created:%Y-%m-%d}" == "2021-03-04"


def test_a_packages_tour_follows_its_patterns(project):
    steps = [
        {"file": "src/a.js", "pattern": r"^[^\S\n]*function start\(", "description": "Start"},
        {"file": "src/a.js", "pattern": "(a+)+$", "description": "Costly"},
        {"file": "README.md", "line": 1, "description": "From the root"},
    ]
    name = "packages/ui/.tours/t.tour"
    project.write(name, json.dumps({"title": "T", "steps": steps}))
    project.write("README.md", "Hello")
    project.write("packages/ui/src/a.js", "a" * 60 + "!\n  function start() {}\n")
    found = [anchors(project, f"{name}#{number}") for number in (1, 2, 3)]
    assert found == [["packages/ui/src/a.js:2"], ["packages/ui/src/a.js"], ["README.md:1"]]
    project.write("packages/ui/src/a.js", "// One\n// Two\nfunction start() {}\n")
    assert anchors(project, f"{name}#1") == ["packages/ui/src/a.js:3"]
    assert listed(project)[f"{name}#1"].drift != "missing"


def test_sample_keys_pass_and_others_can_be_marked(project):
    key = "sk_live_" + "9fK2mQ7xLp4Rt8Vw3Zc6"
    rows = [
        'Bad: `api_key = "sk_live_abc123def456"`',
        "sk_live_" + "1234567890abcdefghijklmn",
        f"{key} <!-- postil: not-a-secret -->",
        f"<!-- postil: not-a-secret -->\n```js\n\nconst a = '{key}'\n```",
        key,
    ]
    project.write(".claude/skills/keys/SKILL.md", "\n\n".join(rows))
    [problem] = project.open().review.check().problems
    assert (problem.code, problem.line) == ("credential", 13) and "not-a-secret" in problem.message
    assert [each.line for each in find_credentials("\n".join(rows[:3]))] == [2, 3]
