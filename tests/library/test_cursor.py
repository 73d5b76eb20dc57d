"""Where a hover appears. In a row, `✓` starts a word that has the memory's hover, and `✗` one that has none."""

# A case is one row, however long.
# ruff: noqa: E501

import re

import pytest

# Each language defines the anchored Store.refresh and sign, and another class with a refresh.
LIBRARIES = {
    "py": {
        "src/shop/__init__.py": "from .auth import Store as Store\n",
        "src/shop/auth.py": "class Store:\n def refresh(self): pass\n def revoke(self): pass\n def close(self): pass\n"
        "def sign(): pass\ndef connect() -> Store: pass\n",
        "src/shop/cache.py": "class Cache:\n def refresh(self): pass\ndef sign(): pass\n",
    },
    "ts": {
        "src/auth.ts": "export default class Store { refresh() {} revoke() {} close() {} }\n"
        "export { Store }\nexport function sign() {}\n",
        "src/lib/index.ts": "export * from '../auth'\n",
        "src/cache.ts": "export class Cache { refresh() {} }\nexport function sign() {}\n",
    },
    "go": {
        "go.mod": "module example.invalid/shop\n",
        "auth/auth.go": "package auth\nfunc (s *Store) refresh() {}\nfunc sign() {}\n",
        "auth/types.go": "package auth\ntype Store struct{}\nfunc New() *Store { return nil }\n",
        "cache/cache.go": "package cache\ntype Cache struct{}\nfunc (c Cache) refresh() {}\nfunc sign() {}\n",
    },
    "rs": {
        "src/auth.rs": "pub struct Store;\nimpl Store { pub fn refresh(&self) {} }\npub fn sign() {}\n",
        "src/cache.rs": "pub struct Cache;\nimpl Cache { pub fn refresh(&self) {} }\npub fn sign() {}\n",
    },
    "java": {
        "shop/auth/Store.java": "package shop.auth; class Store { void refresh() {} static void sign() {} }",
        "shop/cache/Cache.java": "package shop.cache; class Cache { void refresh() {} static void sign() {} }",
    },
    "cs": {
        "auth.cs": "namespace Shop; class Store { Store() {} void refresh() {} static void sign() {} }",
        "cache.cs": "namespace Shop; class Cache { void refresh() {} static void sign() {} }",
    },
    "cpp": {
        "auth.h": "class Store { public: void refresh(); };\nvoid sign();\n",
        "auth.cpp": "void Store::refresh() {}\nvoid sign() {}\n",
        "cache.h": "class Cache { public: void refresh() {} };\n",
    },
    "rb": {
        "auth.rb": "class Store\n def refresh; end\n def self.sign; end\n def stale?; end\nend\n",
        "cache.rb": "class Cache\n def refresh; end\n def self.sign; end\nend\n",
    },
}
ROWS = r"""
src/shop/auth.py  class ✗Store:⏎ def ✓refresh(self): ✗return self.✓refresh()⏎ def g(s): ✗refresh⏎def ✓sign(): ✓sign()
src/shop/auth.py  class Store:⏎ def refresh(self): "✗refresh" # ✗refresh⏎class B:⏎ def ✗refresh(self): self.✗refresh()
src/shop/a.py  from .auth import ✓sign, Store⏎✓sign(); Store.✓refresh; Store().✓refresh(); f("😀😀", ✓sign)
a.py  from shop.auth import (⏎ sign as ✓s,⏎)⏎✓s(✗sign=1)⏎def f(✗s): ✗s()
a.py  from shop.cache import ✗sign, Cache⏎✗sign(); Cache().✗refresh()
a.py  import shop.auth⏎from shop import auth as a, cache⏎shop.auth.✓sign(); a.✓sign(); cache.✗sign()
a.py  from shop import Store⏎def f(a: Store, b: "Store | None", c, d: list[Store]): a.✓refresh, b.✓refresh, c.✗refresh, d.✗refresh
a.py  from shop.auth import *⏎def f():⏎ a = Store(); b = connect(); c = Store(); c = g()⏎ a.✓refresh, b.✓refresh, c.✗refresh
a.py  from shop.auth import Store⏎top = Store()⏎def f():⏎ with Store() as a: a.✓refresh()⏎ for top in g: top.✗refresh()⏎def g(): top.✓refresh()
a.py  from shop.auth import Store⏎class A:⏎ def __init__(self, s: Store): self.s = s⏎ def f(self): self.s.✓refresh(); self.t.✗refresh()
a.py  from shop.auth import Store⏎class A(Store):⏎ def f(self): self.✓refresh()⏎class B(Store):⏎ def ✗refresh(self): super().✓refresh(); self.✗refresh()
a.py  from sign.x import y; import ✗revoke⏎try: from shop.auth import sign⏎except E: from shop.cache import sign⏎✗sign()
a.py  import jwt⏎def f(a, b: dict): a.✓revoke(); a.✗close(); b.✗revoke(); jwt.✗revoke(); ✗sign(); ✗revoke
src/a.ts  import { ✓sign, Store as S } from './auth.js'⏎✓sign(); new S().✓refresh(); const o = { ✗sign: 1 }; o.✗refresh()
src/a.ts  import V from "./auth"; import * as lib from './lib'⏎lib.✓sign(); function f(v?: V) { v?.✓refresh() }
src/a.ts  import { Store } from '@/auth'⏎class A { b = new Store(); constructor(private a: Store) {} f() { this.a.✓refresh(); this.b.✓refresh() } }
src/a.js  const { sign } = require('./auth'), z = 1⏎✓sign(); g(✗sign => ✗sign); function h() { const ✗sign = 1; return ✗sign }
src/a.ts  import { sign, Cache } from './cache'; import { Store } from 'redux'⏎✗sign(); new Cache().✗refresh(); new Store().✗refresh()
auth/a.go  package auth⏎func (t *Store) f(u any) { t.✓refresh(); ✓sign(); u.✗refresh(); v := &Store{}; v.✓refresh() }
a.go  package main⏎import (⏎"example.invalid/shop/auth"⏎c "example.invalid/shop/cache"⏎)⏎func f(d c.Cache) { auth.✓sign(); c.✗sign(); s := auth.New(); s.✓refresh(); d.✗refresh() }
src/a.rs  use crate::{auth::{✓sign, Store}, cache::{self, Cache}};⏎fn f(a: &mut Store, c: Cache) { ✓sign(); cache::✗sign(); a.✓refresh(); c.✗refresh(); let b = Store::new(); b.✓refresh(); crate::auth::✓sign() }
shop/A.java  import shop.auth.Store; import shop.cache.Cache;⏎class A { Store s; void f(Cache c) { s.✓refresh(); c.✗refresh(); Store.✓sign(); ✗sign(); var t = new Store(); t.✓refresh(); } }
shop/auth/B.java  class B extends Store { void f(Store s) { ✓refresh(); this.✓refresh(); s.✓refresh(); } }
a.cs  class A { Store _s; void F(Cache c) { _s.✓refresh(); c.✗refresh(); Store.✓sign(); var t = new Store(); t?.✓refresh(); } }
a.cpp  void f(Store* s, const Cache& c) { s->✓refresh(); c.✗refresh(); ✓sign(); Store t; t.✓refresh(); }
auth.h  class Store { public: void ✓refresh(); };
a.rb  def f(c)⏎ s = Store.new⏎ s.✓refresh; c.✗refresh; Store.✓sign; Cache.✗sign; c.✓stale?⏎end
a.py  x = [[✗note]]  # see [[✓note]], [[✗nothing]]⏎def f(): "As [[✓note|this]] says."
a.toml  [[✗note]]⏎# [[✓note]]
README.md  See [[✓note]] on ✓RETRY_BUDGET, not ✗timeout.
a.py  ✓RETRY_BUDGET = env["✓RETRY_BUDGET"]; ✗timeout = ✗ValueError; ✗RETRY_BUDGETS
a.py  class Pool:⏎ def ✓take_one(self): pass⏎class Other:⏎ def ✗take_one(self): pass
a.sh  echo $✓RETRY_BUDGET ✗refresh
"""


@pytest.mark.parametrize("row", ROWS.strip().splitlines())
def test_hover(project, row):
    path, marked = row.split(maxsplit=1)
    suffix = {"js": "ts", "h": "cpp"}.get(suffix := path.rpartition(".")[2], suffix)
    library = LIBRARIES.get(suffix, LIBRARIES["py"])
    for name, text in library.items():
        project.write(name, text)
    anchored = next(name for name in library if re.search(r"auth\.[^h]|Store", name))
    names = [
        name
        for name in ("Store.refresh", "sign", "revoke", "close", "stale?")
        if name[-5:] in library[anchored]
    ]
    body = "Mind `RETRY_BUDGET`, `Pool.take_one()`, `timeout` and `ValueError`."
    project.memory("note", body, anchors=[f"{anchored}#{name}" for name in names])
    margin, text, seen = project.open().margin, re.sub("[✓✗]", "", marked).replace("⏎", "\n"), []
    for number, line in enumerate(marked.split("⏎"), 1):
        parts = re.split("[✓✗]", line)
        hovers = [margin.hover(path, number, len("".join(parts[:end])), text) for end in range(1, len(parts))]
        seen.append(
            parts[0] + "".join("✗✓"[bool(each)] + part for each, part in zip(hovers, parts[1:], strict=True))
        )
    assert "⏎".join(seen) == marked
