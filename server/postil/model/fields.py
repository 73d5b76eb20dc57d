"""The front-matter fields, declared once for parsing, completion, hover help and the reference."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

from postil.model import values
from postil.model.memory import CheckLevel, Kind, Sensitivity, State, Status, Tier


class Field(NamedTuple):
    name: str
    read: Callable[[Any], Any]
    help: str
    choices: tuple[str, ...] = ()
    kind: Kind | None = None
    """The one kind of memory that uses the field, if only one does."""

    @property
    def is_list(self) -> bool:
        return self.read in (values.words, values.texts, values.refs, values.anchors, values.params)


def _one_of(name: str, vocabulary: type[StrEnum], help: str, kind: Kind | None = None) -> Field:
    return Field(name, partial(values.choice, vocabulary), help, tuple(map(str, vocabulary)), kind)


FIELDS: dict[str, Field] = {
    each.name: each
    for each in (
        Field(
            "id", values.text, "Its name in links and commands. Default: its path in the scope, less `.md`."
        ),
        Field(
            "title",
            values.text,
            "Default: the first heading, else the summary or first line. "
            "The file's name comes before a section's heading, such as Symptoms.",
        ),
        Field("summary", values.text, "The gist, in a sentence."),
        _one_of("kind", Kind, "What sort of memory it is. Default: the folder's kind, else `lesson`."),
        _one_of("status", Status, "Recall hides `obsolete`, and ranks `proposed` and `resolved` lower."),
        Field("tags", values.words, "Words to filter by."),
        Field("topic", values.text, "Its subject. Default: the name of a subfolder that is not a kind."),
        Field("impact", values.fraction, "How much it matters, from 0 to 1. Default: 0.5."),
        Field("domain", values.words, "Raises the rank for a caller who works in this domain."),
        Field("phase", values.words, "Raises the rank for a caller in this phase of work."),
        Field("team", values.text, "Raises the rank for a caller of this team."),
        Field("created", values.moment, "When it was written. Default: from git. No zone means UTC."),
        Field("updated", values.moment, "When it last changed. Default: from git."),
        Field("verified", values.moment, "When someone last vouched for it. `postil confirm` sets it."),
        Field("valid_from", values.moment, "When it starts to hold. Default: `created`."),
        Field("valid_until", values.moment, "The first moment at which it no longer holds."),
        Field("supersedes", values.refs, "The memories that it replaces. Their files stay untouched."),
        Field(
            "anchors",
            values.anchors,
            "Its code: `path`, a glob, `path:10-20` or `path#Qualified.name`; with a `quote`, one statement of it.",
        ),
        _one_of("check", CheckLevel, "How `postil check` counts a change of its code."),
        Field("symptoms", values.texts, "Error texts that it explains."),
        Field("author", values.text, "The person who wrote it."),
        Field("origin", values.text, "The tool or link that it came from."),
        _one_of("sensitivity", Sensitivity, "Who may see it under governance. Default: `work`."),
        Field("git", values.git_state, "The `branch`, `commit` and changed `files`.", kind=Kind.CHECKPOINT),
        Field("next", values.text, "The next step.", kind=Kind.CHECKPOINT),
        Field("plan", values.text, "The plan that it served.", kind=Kind.CHECKPOINT),
        Field("triggers", values.texts, "Phrases that should bring it up.", kind=Kind.PLAYBOOK),
        Field("owners", values.words, "Who maintains it.", kind=Kind.PLAYBOOK),
        Field("params", values.params, "Inputs, passed as environment variables.", kind=Kind.PLAYBOOK),
        Field("playbook", values.text, "The playbook that it belongs to.", kind=Kind.ENTRY),
        Field("key", values.text, "Its key in that playbook.", kind=Kind.ENTRY),
        Field("parent", values.text, "The key of its parent.", kind=Kind.ENTRY),
        _one_of("tier", Tier, "How near to hand it is kept. Default: `contextual`.", Kind.ENTRY),
        Field("priority", partial(values.whole, least=1, most=100), "From 1 to 100.", kind=Kind.ENTRY),
        _one_of("state", State, "Its progress, if it is a task.", Kind.ENTRY),
        Field("archived", values.flag, "Whether it is put away.", ("true", "false"), Kind.ENTRY),
        Field("metadata", values.mapping, "Any JSON object.", kind=Kind.ENTRY),
    )
}
