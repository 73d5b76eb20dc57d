"""A runbook with prerequisites, a step that fails until `healthy` exists, and a rollback. Each command leaves a trace."""

import os
import subprocess

RUNBOOK = """\
# Deploy the mailer

## Prerequisites

- [ ] You are on call
- [ ] The queue is short

## Build

```sh
BUILD=41; target=web
echo build >> trace
```

## Switch

```sh
echo "switch $BUILD $target" >> trace
test -e healthy
```

Only if that fails, undo it:

```sh
echo undo >> trace
```

## Rollback

```sh
echo rollback >> trace
```
"""


def trace(project):
    file = project.root / "trace"
    return file.read_text().splitlines() if file.exists() else []


def fence(script, info="sh"):
    return f"```{info}\n{script}\n```\n"


def numbered(*scripts, info="sh"):
    return "# Job\n\n" + "".join(f"1. Do {n}\n{fence(each, info)}" for n, each in enumerate(scripts, 1))


def take(runs, step, block=None, values=None, name="job"):
    """Run a block as an editor does, and return the run."""
    launch = runs.prepare(name, step, block, values)
    assert not launch.needs
    runs.mark(name, step, "running", block=launch.block)
    status = subprocess.call(launch.argv, cwd=launch.cwd, env=os.environ | launch.environment)
    return runs.mark(name, step, "done", block=launch.block, status=status)
