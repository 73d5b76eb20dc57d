"""`postil check`: the problems of the saved memories, and what else its report says."""

import os
from dataclasses import replace

from postil.library.library import Library
from postil.model.report import Report
from postil.review.alerts import alerts
from postil.review.audit import Audit
from postil.review.gone_mentions import with_gone_mentions
from postil.review.long_layers import personal_notes
from postil.store.scopes import FOLDER


def check(library: Library, ref: str | None, *, fix: bool, personal: bool, diffs: bool) -> Report:
    """Do the work of `Reviewer.check`. What only `--base` or `--fix` needs is imported only then."""
    library.caller.require_owner("Checking")
    git, code, personal = library.scopes.git, library.code, personal or not library.root
    commit = base = fixer = None
    if ref is not None:
        from postil.review.branch_changes import BranchChanges
        from postil.review.fork_point import fork_point
        from postil.review.merge_base import MergeBase

        if commit := fork_point(git, ref):
            code.at_commit(commit)  # A search for moved code must see it, even in a shallow clone.
    audit = Audit(library, personal)
    if git and commit:
        base = MergeBase(git, commit, code, audit)
    if fix:
        from postil.review.fixer import Fixer

        audit, base = (fixer := Fixer(library)).run(audit, base)
    code.flush()

    every = dict.fromkeys([*audit.unread, *(each for found in audit.problems.values() for each in found)])
    shown = base.new_problems() if base else [*every]
    problems = sorted([*shown, *(fixer.failures if fixer else ())], key=lambda each: (each.path, each.line))
    notes = (*_sparse_notes(library), *(() if personal else personal_notes(library.scopes)))
    fixed = tuple(fixer.fixed if fixer else ())
    report = Report(tuple(problems), len(audit.memories), commit, len(every) - len(shown), fixed, notes=notes)
    if base or diffs:
        report = replace(report, alerts=alerts(problems, audit, code, base.code if base else None))
    if git:
        in_force = (each for each in audit.memories if not audit.catalog.why_unjudged(each))
        report = with_gone_mentions(report, git, library, in_force)
    return BranchChanges(base).added_to(report) if base else report


def _sparse_notes(library: Library) -> tuple[str, ...]:
    """Return a note if a sparse checkout leaves out the memories, as it does every folder that it was not told of."""
    if library.root and not os.path.exists(library.root / FOLDER) and library.code.checkout.withholds(FOLDER):
        return (f"{FOLDER}/ is not checked out. Run `git sparse-checkout add {FOLDER}`.",)
    return ()
