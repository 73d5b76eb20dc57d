"""Real failures of pytest, npm, cargo, go, tsc and git, made in a scratch folder with no network."""

import json
import os
import shutil
import subprocess
from pathlib import Path

PYTHON = (
    *("assert sum([1, 2]) == 4", "{}['tenant_id']", "import psycopg_pool", "None.strip()", "int('12px')"),
    *("open('/etc/shop/settings.toml')", "import json; json.loads('<html>')", "1 / 0", "[1][3]", "len(5)"),
    *("b'\\xff'.decode()", "a, b = 1, 2, 3", "from os import pathz", "assert {'a': 1} == {'a': 3}"),
    "import sqlite3; sqlite3.connect(':memory:').execute('select * from orders')",
    "import datetime as d; d.datetime.now() < d.datetime.now(d.UTC)",
    "import subprocess; subprocess.run(['false'], check=True)",
    "import asyncio; loop = asyncio.new_event_loop(); loop.close(); loop.run_forever()",
)
JAVASCRIPT = (
    *("require('express')", "undefined.map(x)", "JSON.parse('<html>')", "function f() { f() }; f()"),
    *("require('fs').readFileSync('/srv/app/config.json')", "import('./missing.mjs')", "new URL('nope')"),
    *("frobnicate()", "const a = 1; a = 2", "require('assert').strictEqual(1, 2)"),
)
RUST = (
    *('let x: u32 = "a";', "frobnicate();", "None::<u8>.unwrap();", "use serde::Serialize;", "5u8.frob();"),
    *("let x = 1; x = 2;", "let s = String::new(); drop(s); drop(s);", "let v = vec![1]; v[v.len() + 2];"),
    "let mut v = vec![1]; let a = &v[0]; v.push(2); dbg!(a);",
    'std::fs::read("/srv/prices").expect("reading the price list");',
)
GO = (
    *(
        "frobnicate()",
        "total := 1",
        'var n int = "a"; _ = n',
        "var m map[int]int; m[1] = 1",
        "<-make(chan int)",
    ),
    *("var p *int; println(*p)", "_ = func() int {}", "a := []int{}; println(a[3])"),
)
TYPESCRIPT = (
    *("const n: number = 'a';", "frobnicate();", "import x from 'left-pad';", "function f(order) {}"),
    *("({ a: 1 }).price;", "declare const user: string | undefined; user.length;"),
    *("((a: number) => a)('x');", "((a: number) => a)();"),
)
BRANCHED = "git checkout -qb b; echo b >f; git commit -qam b; "
GIT = (
    *("rm -rf .git; git status", "git checkout release", "git push", "git merge nope", "git branch main"),
    *("touch .git/index.lock; git add f", "git show v9.9", "git fetch upstream", "git tag v1; git tag v1"),
    BRANCHED + "git checkout -q main; echo c >f; git commit -qam c; git merge b",
    BRANCHED + "echo c >f; git checkout main",
    "git checkout -q --orphan o; git commit -qm o; git merge main",
    "git clone -q --bare . r.git; git commit -q --amend -m z; git push r.git main",
)
CRATE = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
MODULE = "module example.invalid/shop\ngo 1.21\n"


def package(**fields):
    return {"package.json": json.dumps({"name": "shop", "version": "1.0.0", **fields})}


def cases():
    """Yield each failing command, whose first word is the tool that it needs, with its files."""
    for line in PYTHON:
        yield "pytest", {"test_shop.py": f"def test_checkout():\n    {line}\n"}
    yield "pytest", {"test_shop.py": "def test_checkout(db_session): pass\n"}
    yield "pytest --covv", {}
    for line in JAVASCRIPT:
        yield "npm test", package(scripts={"test": "node a.js"}) | {"a.js": line}
    yield from (("npm run build", package()), ("npm test", {}), ("npm ci", package()))
    yield "npm install", {"package.json": "{,}"}
    yield "npm install --engine-strict", package(engines={"node": ">=99"})
    yield "npm run build", package(scripts={"build": "webpackk"})
    for line in RUST:
        yield "cargo run --offline", {"Cargo.toml": CRATE, "src/main.rs": f"fn main() {{ {line} }}"}
    yield "cargo build", {}
    yield "cargo build --offline", {"Cargo.toml": CRATE + '[dependencies]\ntokio = "1"', "src/main.rs": ""}
    for line in GO:
        yield "go run .", {"go.mod": MODULE, "main.go": f"package main\nfunc main() {{ {line} }}"}
    yield "go build", {"go.mod": "module shop\ngo 1.99\n", "main.go": "package main"}
    yield "go build ./...", {"main.go": "package main"}
    for line in TYPESCRIPT:
        yield "tsc --strict --noEmit --lib es5 --skipLibCheck a.ts", {"a.ts": f"{line}\nexport {{}}"}
    for line in GIT:
        yield f"git init -qb main; git add f; git commit -qm a; {line}", {"f": "a\n"}


def outputs(scratch):
    """Return the output of each case whose tool is on PATH. Those that `scratch` holds already are not run again."""
    settings = {"HOME": scratch, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CEILING_DIRECTORIES": scratch}
    settings |= {
        f"GIT_{who}_{what}": "bench" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    settings |= {"GOPROXY": "off", "GOTOOLCHAIN": "local", "npm_config_offline": "true"}
    settings |= {"npm_config_update_notifier": "false", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    settings |= {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME", Path.home() / ".rustup")}
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    found = []
    for number, (command, files) in enumerate(cases()):
        folder, log = scratch / f"case-{number}", scratch / f"case-{number}.log"
        if not log.exists() and shutil.which(command.split()[0]):
            folder.mkdir(parents=True)
            for name, text in files.items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(text)
            with log.open("w") as output:
                subprocess.run(
                    command,
                    shell=True,
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )
        if log.exists():
            found.append(log.read_text())
    return found
