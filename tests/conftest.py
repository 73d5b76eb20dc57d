import os

import pytest
from hypothesis import HealthCheck, settings

from tests.project import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SLOW = (
    *("tests/editors/", "tests/release/", "tests/library/test_semantic.py"),
    *("tests/faults/", "tests/editing/test_renames.py"),
    *("tests/cli/", "tests/hooks/", "tests/lsp/", "tests/mcp/", "tests/setup/", "tests/teams/"),
    *(
        "tests/authoring/test_importing.py",
        "tests/library/test_file_watcher.py",
        "tests/library/test_other_watchers.py",
    ),
)
"""Real editors and installs; the long fault runs; and the tests that start servers, watchers or many processes."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of one file stay on one core, where they share a server; so do all that share VS Code."""
    for item in items:
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("vscode" if "/vscode/" in file else file))
        if file.startswith(SLOW):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's home folder, cache or git configuration."""
    base = tmp_path_factory.mktemp("user")
    (base / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
    )
    monkeypatch.setenv("POSTIL_HOME", str(base / "home"))
    monkeypatch.setenv("POSTIL_CACHE", str(base / "cache"))
    monkeypatch.setenv("POSTIL_DEBUG", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(base / ".gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def project(tmp_path):
    """An empty workspace called `shop`, not yet in git."""
    with Project(tmp_path / "shop") as made:
        yield made


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
