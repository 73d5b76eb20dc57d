"""The token budget. It bounds the whole reply: long texts shrink first, then the least is dropped."""

from collections.abc import Sequence
from dataclasses import replace

from postil.library.library import Library
from postil.model.commits import Commit
from postil.model.errors import BadCall
from postil.model.query import DEFAULT_BUDGET, Query
from postil.model.results import Briefing, Detail, Digest, Hit, Layer, Recall
from postil.model.tokens import cost
from postil.search.passage import SNIPPET, best_passage

SMALLEST_HIT = 40
"""In tokens: its keys alone."""
_STEP = 0.7
_CUT = "\n\n[… cut here; the file has it all …]\n\n"


def allowed(library: Library, query: Query) -> int:
    """Return a query's budget: its own, else the config's. No config lifts an agent's."""
    if query.budget is not None:
        return query.budget
    configs = (library.scopes.config.budget, library.scopes.user_config.budget, DEFAULT_BUDGET)
    tokens = next(each for each in configs if each is not None)
    return tokens or (DEFAULT_BUDGET if library.caller.agent else 0)


def with_history(reply: Recall, commits: tuple[Commit, ...], notes: tuple[str, ...], budget: int) -> Recall:
    """Add as many of the commits as there is room for. They never displace a memory."""
    if not budget:
        # A picker's long reply is not measured again at each keystroke, so its count may be a little over.
        added = cost({"history": [each.to_json() for each in commits], "notes": list(notes)})
        used = reply.tokens_used + -(-added // 4)
        return replace(reply, history=commits or None, notes=(*reply.notes, *notes), tokens_used=used)
    for count in range(len(commits), -1, -1):
        more = _counted(replace(reply, history=commits[:count] or None, notes=(*reply.notes, *notes)))
        if more.tokens_used <= budget:
            return more
    return reply


def fit(reply: Recall, budget: int, wanted: Sequence[tuple[int, str]] = ()) -> Recall:
    """`wanted` are the query's words, by which a long body shrinks. A budget of 0 bounds nothing."""
    fitted = _counted(reply)
    if not budget or fitted.tokens_used <= budget:
        return fitted
    if reply.history:
        return fit(replace(reply, history=reply.history[: len(reply.history) * 9 // 10]), budget, wanted)
    least = _counted(_skeleton(reply)).tokens_used
    if least > budget:
        raise BadCall(
            f"budget: {budget} tokens cannot hold even an empty reply. The minimum here is {least}."
        )
    length = min(budget * 4, _longest(reply))
    while length > SNIPPET:
        length = max(SNIPPET, int(length * _STEP))
        fitted = _counted(_shrunk(reply, length, wanted))
        if fitted.tokens_used <= budget:
            return fitted
    return _counted(_filled(_shrunk(reply, SNIPPET, wanted), budget))


def _counted(reply: Recall) -> Recall:
    """`tokens_used` counts its own digits."""
    rest = cost(reply.to_json()) - len(str(reply.tokens_used))
    used = -(-(rest + 1) // 4)
    while used * 4 < rest + len(str(used)):
        used += 1
    return replace(reply, tokens_used=used)


def _longest(reply: Recall) -> int:
    briefing = reply.briefing
    hits = [
        *reply.memories,
        *((*briefing.checkpoints, *briefing.conventions, briefing.plan) if briefing else ()),
    ]
    layers = [briefing.identity, *briefing.layers.values()] if briefing else []
    lengths = [len(hit.memory.body) for hit in hits if hit and hit.detail is Detail.FULL]
    lengths += [len(layer.content) for layer in layers if layer]
    return max(*lengths, cost(briefing.digest.to_json()) if briefing and briefing.digest else 0, 0)


def _shrunk(reply: Recall, length: int, wanted: Sequence[tuple[int, str]]) -> Recall:
    def short(hit: Hit) -> Hit:
        if hit.detail is not Detail.FULL or hit.pointer or len(hit.memory.body) <= length:
            return hit
        return replace(
            hit,
            memory=replace(hit.memory, body=best_passage(hit.memory.body, wanted, length)),
            truncated=True,
        )

    briefing = reply.briefing and _with_layers(reply.briefing, length)
    briefing = briefing and briefing._replace(
        plan=briefing.plan and short(briefing.plan),
        conventions=tuple(map(short, briefing.conventions)),
        checkpoints=tuple(map(short, briefing.checkpoints)),
        digest=briefing.digest and _short_digest(briefing.digest, length),
    )
    return replace(reply, memories=tuple(map(short, reply.memories)), briefing=briefing)


def _with_layers(briefing: Briefing, length: int) -> Briefing:
    def short(layer: Layer | None) -> Layer | None:
        if layer is None or (len(layer.content) <= length and length):
            return layer
        content = _head_and_tail(layer.content, length) if length else ""
        return layer._replace(content=content, fields=layer.fields if length else {}, truncated=True)

    layers = {name: short(layer) for name, layer in briefing.layers.items()}
    return briefing._replace(identity=short(briefing.identity), layers=layers)


def _head_and_tail(text: str, length: int) -> str:
    """Cut a text's middle, between lines where one ends nearby. Its end has the latest corrections."""
    half = (length - len(_CUT)) // 2
    head, tail = text[:half], text[-half:]
    head = head[:end] if (end := head.rfind("\n")) > half // 2 else head
    tail = tail[start + 1 :] if 0 <= (start := tail.find("\n")) < half // 2 else tail
    return head.rstrip() + _CUT + tail.lstrip("\n")


def _short_digest(digest: Digest, length: int) -> Digest:
    """The latest days, with the latest of each day's work."""
    most = max(3, length // 100)
    days, local_days = (
        tuple((date, titles[-most:]) for date, titles in each[-most:])
        for each in (digest.days, digest.local_days)
    )
    return (
        digest if days == digest.days else digest._replace(days=days, local_days=local_days, truncated=True)
    )


def _skeleton(reply: Recall) -> Recall:
    """The reply with all dropped that can be. Its counters are at their widest."""
    briefing, dropped = reply.briefing, len(reply.memories)
    if briefing:
        dropped += len(briefing.checkpoints) + bool(briefing.plan) + bool(briefing.digest)
        dropped += len(briefing.conventions) + len(briefing.runs)
        briefing = briefing._replace(runs=())
        briefing = _with_layers(briefing, 0)._replace(plan=None, checkpoints=(), digest=None, conventions=())
    return replace(
        reply,
        memories=(),
        omitted=reply.omitted + dropped,
        problems=(),
        problems_omitted=reply.problems_omitted + len(reply.problems),
        briefing=briefing,
    )


def _filled(reply: Recall, budget: int) -> Recall:
    """Start from the skeleton, and put back what fits, the most needed first."""
    skeleton = _skeleton(reply)
    room = budget * 4 - cost(replace(skeleton, tokens_used=budget).to_json())
    restored = 0

    def fits(size: int, counted: bool = True) -> bool:
        nonlocal room, restored
        if size > room:
            return False
        room, restored = room - size, restored + counted
        return True

    def fitting(hits: Sequence[Hit]) -> tuple[Hit, ...]:
        return tuple(hit for hit in hits if fits(cost(hit.to_json()) + 1))

    briefing, whole = skeleton.briefing, reply.briefing
    if briefing and whole:
        briefing = briefing._replace(
            runs=tuple(each for each in whole.runs if fits(cost(each.to_json()) + 1))
        )
        layered = briefing._replace(identity=whole.identity, layers=whole.layers)
        briefing = layered if fits(cost(layered.to_json()) - cost(briefing.to_json()), False) else briefing
        plan = fitting([whole.plan] if whole.plan else [])
        digest = whole.digest if whole.digest and fits(cost({"digest": whole.digest.to_json()})) else None
        briefing = briefing._replace(
            plan=plan[0] if plan else None, digest=digest, checkpoints=fitting(whole.checkpoints[:5])
        )
    best = fitting(reply.memories[:1])
    problems = tuple(each for each in reply.problems if fits(cost(each.to_json()) + 1, False))
    memories = best + fitting(reply.memories[1:])
    if briefing and whole:
        briefing = briefing._replace(
            conventions=fitting(whole.conventions),
            checkpoints=briefing.checkpoints + fitting(whole.checkpoints[5:]),
        )
    return replace(
        skeleton,
        memories=memories,
        omitted=skeleton.omitted - restored,
        problems=problems,
        problems_omitted=skeleton.problems_omitted - len(problems),
        briefing=briefing,
    )
