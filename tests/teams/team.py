"""A team's repository for tests: a bare remote, and a maintainer's checkout of it."""

from tests.project import Project


class TeamRepository(Project):
    def __init__(self, folder, branch="main"):
        super().__init__(folder / "playbooks")
        self.remote, self.branch = self.root.with_name("playbooks.git"), branch
        self.git("init", "-q", "-b", branch)
        self.git("init", "-q", "--bare", "-b", branch, str(self.remote))
        self.git("remote", "add", "origin", str(self.remote))
        self.memory("instructions", "Ship small changes.\n")
        self.publish("playbooks/deploy", "# Deploy\n\n1. Drain the queue.\n", id="deploy")

    def publish(self, name, body, **fields):
        self.memory(name, body, **fields)
        self.commit()
        self.git("push", "-q", "origin", self.branch)

    def merge(self, branch, squash=False):
        """What accepting a pull request does."""
        self.git("fetch", "-q", "origin")
        self.git("merge", "-q", *(["--squash"] if squash else ["--no-ff", "-m", "Merge"]), f"origin/{branch}")
        if squash:
            self.commit("Squashed")
        self.git("push", "-q", "origin", self.branch)
