import click

from postil.cli import output, rendering
from postil.cli.invocation import Invocation, invoked, memory_names
from postil.cli.output import line, paint
from postil.model.errors import BadCall, PostilError
from postil.model.tidy import Action, Choice, Group, Tidied

_LISTED = 20
_NOTHING = "Nothing to tidy."


@click.command("tidy")
@click.argument("references", metavar="[ID...]", nargs=-1, shell_complete=memory_names)
@click.option("--merge", is_flag=True, help="Keep the first ID, and merge the others into it.")
@click.option("--retire", is_flag=True, help="Mark these memories obsolete.")
@click.option("--skip", is_flag=True, help="Leave this group out until one of its memories changes.")
@click.option("--undo", is_flag=True, help="Take back the latest merge or retirement.")
@click.option("--list", "only_list", is_flag=True, help="Only list, even on a terminal.")
@click.option("--all", "skipped", is_flag=True, help="Include what was skipped.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="At most this many groups.")
@invoked
def command(
    invocation: Invocation,
    references: tuple[str, ...],
    only_list: bool,
    skipped: bool,
    limit: int | None,
    **flags: bool,
) -> None:
    """Find duplicates, rules on the same code, and stale memories.

    On a terminal it goes through them, and asks what to do with each. It changes nothing unasked.
    """
    tidy, asked = invocation.workspace.tidy, [name for name, is_set in flags.items() if is_set]
    if len(asked) > 1 or bool(references) != bool(set(asked) - {"undo"}):
        raise BadCall(
            "Give one of --merge, --retire and --skip with the memories that it is for, or --undo alone."
        )
    if asked:
        done = tidy.act(asked[0], *references) if references else tidy.undo()
        hint = " To undo: postil tidy --undo" * bool(done.undo)
        invocation.report(done.to_json(), lambda: line(done.message) + hint)
        return
    if invocation.json:
        output.print_json({"groups": [each.to_json() for each in tidy.groups(limit, skipped=skipped)]})
    elif only_list or not invocation.can_ask:
        click.echo(_listed(*tidy.page(0, limit or _LISTED, skipped=skipped)))
    elif groups := tidy.groups(limit, skipped=skipped):
        _go_through(invocation, groups)
    else:
        click.echo(_NOTHING)


def _shown(group: Group, place: str = "") -> str:
    rows = [f"{paint(place, dim=True)}{paint(group.reason, 'yellow', bold=True)}  {line(group.why)}"]
    for number, hit in enumerate(group.hits, 1):
        rows.append(f"{number}. {rendering.brief(hit)}".replace("\n", "\n "))
    return "\n".join(rows)


def _listed(groups: list[Group], total: int) -> str:
    if not groups:
        return _NOTHING
    more = f"{total - len(groups):,} more: raise --limit to see them. " if total > len(groups) else ""
    advice = f"{more}Run `postil tidy` on a terminal to go through them, or see `postil tidy --help`."
    return "\n\n".join([*map(_shown, groups), paint(advice, dim=True)])


def _go_through(invocation: Invocation, groups: list[Group]) -> None:
    tidy, at = invocation.workspace.tidy, 0
    done: list[tuple[int, Tidied, set[str]]] = []
    """Each action that can be undone: its group's number, and the files that it dealt with."""
    confirmed: set[str] = set()
    while at < len(groups):
        group, settled = groups[at], confirmed.union(*(files for _, _, files in done))
        if any(hit.memory.file in settled for hit in group.hits):
            at += 1
            continue
        click.echo(f"\n{_shown(group, f'{at + 1:,} of {len(groups):,}  ')}\n")
        try:
            answer = _ask(group, can_undo=bool(done))
            if isinstance(answer, Choice):
                revisions = [each.revision for each in answer.memories]
                result = tidy.act(
                    answer.action, *(each.file for each in answer.memories), revisions=revisions
                )
                files = {each.file for each in answer.memories}
                done += [(at, result, files)] if result.undo else []
                confirmed |= files if answer.action is Action.CONFIRM else set()
                click.echo(paint(line(result.message), "green"))
            elif answer == "u":
                click.echo(paint(line(tidy.undo(done[-1][1].undo).message), "green"))
                at = done.pop()[0] - 1
            elif answer == "q":
                break
        except PostilError as error:
            output.warn(str(error), "error")
        at += 1
    click.echo("\nDone." + " To undo the last change: postil tidy --undo" * bool(done))


def _ask(group: Group, *, can_undo: bool) -> Choice | str:
    """Return the choice, or `n`, `u` or `q`. Enter alone changes nothing."""
    offered: dict[str, Choice | str] = {}
    for choice in group.choices:
        number = 1 + [hit.memory for hit in group.hits].index(choice.memories[0])
        is_numbered = len(group.hits) > 1 and choice.action in (Action.MERGE, Action.RETIRE)
        offered[choice.action[0] + str(number) * is_numbered] = choice
    offered |= {"v": "View in full", "n": "Next, for now", **({"u": "Undo"} if can_undo else {}), "q": "Quit"}
    for key, each in offered.items():
        click.echo(f"  {paint(key.ljust(3), 'cyan')}{each if isinstance(each, str) else each.title}")
    while True:
        key = click.prompt("What now", "n").strip().lower().replace(" ", "")
        if key == "v":
            click.echo("".join(f"\n{n}. {rendering.whole(hit)}\n" for n, hit in enumerate(group.hits, 1)))
        elif key in offered:
            return key if isinstance(answer := offered[key], str) else answer
        else:
            click.echo(f"Type one of {', '.join(offered)}.")
