"""Diagnostics: a memory's problems as it is typed, and a hint in code that has made a memory doubtful."""

from lsprotocol import types

from postil.lsp import rows
from postil.lsp.documents import Document
from postil.lsp.protocol import log
from postil.lsp.server import server
from postil.model.anchor import Drift
from postil.model.escape import one_line
from postil.model.problem import Problem, Severity
from postil.model.results import Mark

SOURCE = "postil"
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
}
_MOST = 200

_published: dict[str, tuple[Document, list[types.Diagnostic]]] = {}
_unopened: dict[str, list[Problem]] = {}
"""The errors on show for files that are not open, by URI."""


def of_problem(document: Document, problem: Problem) -> types.Diagnostic:
    line = max(0, problem.line - 1)
    culprit = (problem.fix and problem.fix.old) or problem.anchor or ""
    start = document.line(line).find(culprit) if culprit else -1
    return types.Diagnostic(
        document.span(line, start, start + len(culprit)) if start >= 0 else document.span(line),
        one_line(problem.message),
        severity=_SEVERITIES[problem.severity],
        code=problem.code,
        source=SOURCE,
    )


def of_mark(document: Document, mark: Mark) -> types.Diagnostic:
    memory, finding = mark.hit.memory, mark.finding
    code = one_line(finding.anchor.symbol or "This passage")
    code = f"“{one_line(finding.anchor.quote or '')}” in {code}" if finding.anchor.is_statement else code
    happened = f"{code} has changed" if finding.drift is Drift.CHANGED else f"{code} is gone"
    related = types.DiagnosticRelatedInformation(server.location(memory.file), "The memory")
    can_relate = server.client_can("text_document.publish_diagnostics.related_information")
    return types.Diagnostic(
        document.span(mark.line - 1),
        f"{happened}. Does “{rows.label(memory, 100)}” still hold?",
        severity=types.DiagnosticSeverity.Hint,
        code=f"anchor-{finding.drift}",
        source=SOURCE,
        related_information=[related] if can_relate else None,
    )


def publish(*, everything: bool) -> None:
    """Publish diagnostics for the documents that were edited or closed, or for all. Only one thread calls this."""
    documents = {each.uri: each for each in server.documents}
    for uri in _published.keys() - documents.keys():
        if _published.pop(uri)[1]:
            server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
    for uri, document in documents.items():
        before, had = _published.get(uri, (None, []))
        if everything or before is not document:
            try:
                is_memory, found = _diagnose(document)
            except Exception:
                log.exception("%s could not be checked", document.file)
                is_memory, found = False, []
            _published[uri] = document, found
            if found != had or (before is not document and (found or is_memory)):
                server.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(uri, found, document.version)
                )
    _publish_unopened({each.file for each in documents.values()})


def doubts() -> set[tuple[str, str]]:
    """Return the hints that stand in open code. When they change, so does the count of what needs review."""
    hints = ((uri, each) for uri, (_, found) in _published.items() for each in found)
    return {(uri, each.message) for uri, each in hints if each.severity is types.DiagnosticSeverity.Hint}


def _publish_unopened(opened: set[str]) -> None:
    """Show what fails `check` in the files that are not open. An open file has diagnostics of its own.

    `opened` are the files that were just diagnosed. One may have been closed since, which the next round sees.
    """
    workspaces = server.folders.opened() if server.settings.diagnostics else []
    failing = {file: found for each in workspaces for file, found in each.failures.known.items()}
    wanted = {server.uri(file): found for file, found in failing.items() if file not in opened}
    for uri in _unopened.keys() - wanted.keys():
        del _unopened[uri]
        if not (uri in _published and _published[uri][1]):
            server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
    for uri, problems in wanted.items():
        if _unopened.get(uri) != problems and (document := server.documents.saved(uri)):
            _unopened[uri] = problems
            found = [of_problem(document, each) for each in problems[:_MOST]]
            server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found))


def _diagnose(document: Document) -> tuple[bool, list[types.Diagnostic]]:
    """Return whether the document is a memory, and its diagnostics.

    There are none until the first index is whole: a link is not called dead while its target may yet be indexed.
    """
    workspace = server.folders.holding(document.file, wait=False)
    if not server.settings.diagnostics or not workspace.wait(0):
        return False, []
    if workspace.drafts.holds(document.file):
        problems = workspace.review.problems_in(document.file, document.text)
        return True, [of_problem(document, each) for each in problems[:_MOST]]
    marks = server.folders.marks(document.file, document.text, wait=False)
    return False, [of_mark(document, each) for each in marks if each.finding.drift.doubtful][:_MOST]
