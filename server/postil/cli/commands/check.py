import textwrap
from collections.abc import Iterator
from itertools import groupby

import click

from postil.cli import ci_output, code_quality, rendering
from postil.cli.invocation import Invocation, invoked
from postil.cli.output import line, paint
from postil.model.problem import Severity
from postil.model.report import Report

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTICE: "cyan"}


@click.command("check")
@click.option(
    "--base", metavar="REF", help="Report only what the branch has brought about since it left REF."
)
@click.option(
    "--fix", is_flag=True, help="Pin new anchors, follow moved code, and resolve conflicts of pins."
)
@click.option("--format", "form", type=click.Choice(["text", "github", "gitlab", "markdown"]), default="text")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--personal", is_flag=True, help="Also check your user and private memories.")
@invoked
def command(
    invocation: Invocation, base: str | None, fix: bool, form: str, strict: bool, personal: bool
) -> int:
    """Check the project's memories, and their anchors against the code."""
    report = invocation.workspace.review.check(base, fix, personal=personal, diffs=form != "text")
    render = {"github": ci_output.github, "gitlab": code_quality.gitlab, "markdown": ci_output.markdown}.get(
        form, _text
    )
    invocation.report(report.to_json(), lambda: render(report))
    return 1 if report.errors or (strict and report.problems) else 0


def _text(report: Report) -> str:
    problems = (
        f"{paint(f'{line(each.path)}:{each.line}:', bold=True)} "
        f"{paint(each.severity, _COLOURS[each.severity], bold=True)}: "
        f"{line(each.message)} {paint(f'[{each.code}]', dim=True)}"
        for each in (*report.problems, *report.notices)
    )
    verdict = paint(report.verdict, "red" if report.errors else "yellow" if report.problems else "green")
    return "\n\n".join(filter(None, [*_lists(report), *report.notes, "\n".join(problems), verdict]))


def _lists(report: Report) -> Iterator[str]:
    for heading, changes in report.lists.items():
        rows = [paint(heading, "magenta", bold=True)]
        for memory, own in groupby(changes, lambda change: change.memory):
            rows.append(f"  {paint(line(memory.title), bold=True)}  {paint(line(memory.path), dim=True)}")
            for change in own:
                if change.what != heading.lower() or change.detail:
                    about = line(" ".join(filter(None, (change.anchor, change.detail))))
                    rows.append(f"    {paint(line(change.what), 'cyan')} {about}".rstrip())
                if change.diff:
                    rows.append(textwrap.indent(rendering.diff(change.diff), "      "))
        yield "\n".join(rows)
