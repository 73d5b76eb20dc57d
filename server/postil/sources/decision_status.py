"""What the words of a decision record's status mean. Only what has happened, to all of the record, counts."""

import re

from postil.model.memory import Status

REPLACED = r"super[sc]e+ded|replaced"
_ENDED = (
    rf"{REPLACED}|rejected|declined|deprecated|obsoleted?|withdrawn|abandoned|retired|reverted|revoked"
    r"|cancell?ed|archived|discontinued"
)
_VERDICTS = {
    Status.OBSOLETE: rf"{_ENDED}|not accepted|not adopted",
    Status.ACTIVE: r"accepted|approved|adopted|decided|active|implemented|final|done|agreed|amended|released|recommended",
    Status.PROPOSED: r"proposed|proposal|draft|pending|(?:in |under )?review|rfc|wip|in[ -]progress|on[ -]hold|deferred"
    r"|postponed|experimental|tbd|open|discussion|undecided|consideration|not yet",
}
"""The furthest stage first."""
_VERDICT = re.compile("|".join(rf"\b(?P<{status}>{words})\b" for status, words in _VERDICTS.items()), re.I)
_CHINESE_AND_JAPANESE = {
    r"部分的?[にな]?|一部": " partly ",
    r"(?:将|將|可能|未|没有|沒有)[会會]?被[^,;。]*"
    r"|[^,;。]{0,80}(?:廃止|置き換え|置換|非推奨)[^,;。]{0,8}(?:予定|可能性|ない)": "",
    r"已?[被由](.{1,200}?)所?(?:取代|替代|替换|替換)": r" superseded by \1 ",
    r"(ADR\W?\d+|\[\]\([^()]*\)) ?(?:により|によって|に|で)(?:置き換え|置換|廃止)": r" superseded by \1 ",
    r"(ADR\W?\d+|\[\]\([^()]*\)) ?を(?:置き換え|置換)|(?:取代|替代)了?(?=[ :]*(?:ADR|\[|\d))": r" supersedes \1 ",
    r"已?被?(?:废弃|廢棄|弃用|棄用|废止|廢止|作废|作廢|拒绝|拒絕|否决|否決|驳回|駁回|撤回|撤销|撤銷|过时|過時|取代|替代)"
    r"|[未不](?:采纳|採納|接受|通过|通過)|不採用|不承認|却下|棄却"
    r"|拒否|廃止|廃案|破棄|非推奨|取り?下げ|置き換え|置換": " rejected ",
    r"已?(?:提议|提議|提案)|草案|草稿|下書き|ドラフト|待定|保留|未承認|承認待ち|[待未](?:批准|审核|審核|评审|評審)"
    r"|(?:讨论|討論|评审|評審|审核|審核|検討|議論|レビュー)中": " proposed ",
    r"已?被?(?:接受|采纳|採納|采用|採用|批准|通过|通過|实施|實施|生效)|承認|承諾|採択|受理|合意": " accepted ",
}
_WESTERN_EUROPEAN = {
    r"partiellement|en partie|teilweise|parcialmente|parzialmente": "partly",
    r"(?:sera|pourrait être|pourra être|n'est pas|pas|non|wird|nicht|será|podría ser|no)"
    r" (?:\S+ ){0,3}(?:remplac|ersetzt|reemplaz|sustitu|substitu)\w*": "will be superseded",
    r"(?:remplac|reemplaz|sustitu|substitu|sostitu|super)(?:[eé]e?|[aií][dt][oa]) (?:par|por|da)"
    r"|(?:ersetzt|abgelöst) (?:durch|von)": "superseded by",
    r"durch (.{1,200}?) (?:ersetzt|abgelöst)": r"superseded by \1",
    r"remplace|(?:reemplaza|sustituye) al?|substitui|sostituisce|ersetzt(?= +(?:ADR|\[|\d))": "supersedes",
    r"(?:non|nicht|no|não) (?:accept[eé]e?|retenue?|angenommen|akzeptiert|aceptad[oa]|aceit[oa])"
    r"|(?:rejet|abandonn)[eé]e?|(?:refus|annul|retir|dépréci|remplac)ée?|obsolète|caduque"
    r"|abgelehnt|verworfen|veraltet|zurückgezogen|überholt|ersetzt|abgelöst"
    r"|(?:rechazad|rejeitad|descartad|obsolet|deprecad|retirad|reemplazad|sustituid|substituíd|rifiutat|respint)[oa]": (
        "rejected"
    ),
    r"proposée?|brouillon|en (?:cours|discussion|attente)|vorgeschlagen|vorschlag|entwurf|offen"
    r"|propuest[oa]|propost[oa]|borrador|rascunho|bozza|pendiente": "proposed",
    r"(?:accept|approuv|adopt|valid)ée?|akzeptiert|angenommen|beschlossen|entschieden|genehmigt"
    r"|(?:aceptad|aprobad|aprovad|aceit|accettat|approvat)[oa]": "accepted",
}
"""French, German, Spanish, Portuguese and Italian."""
_HEDGE = (
    r"\b(?:will|would|shall|may|might|could|should|can|cannot|must|to be|not|never|no longer|\w+n['’]t"
    r"|if|once|when|until|unless)(?: +(?!and\b|but\b|so\b)[a-z]+){0,4}? +"
)
_CHANGE = rf"\b(?:{_ENDED}|super[sc]edes|replaces)\b"
_UNREAL = re.compile(rf"(?i){_HEDGE}{_CHANGE}.*|{_CHANGE}[^,:]*\b(?:if|unless|once(?!.*ed\b))\b.*")
_LIMIT = r"(?![^,()]*\b(?:reasons?|details?|more|good|histor\w+|reference|context|record|posterity)\b)"
_PARTLY = re.compile(
    r"(?i)\b(?:part(?:ly|ially)|in part|(?:parts?|portions?|aspects?|some|most) of|(?<!see )sections?)\b"
    rf"|(?:\b(?:for|in|on) |\(){_LIMIT}[^,:()]*(?<!-)\bonly\b|\bonly (?:for|in|on|where|as|the)\b{_LIMIT}"
    rf"|\bonly {_CHANGE}|\d,? (?:except|regarding|as regards|for (?:new|existing|legacy|some|certain))\b"
)
_LATER = r"→|⇒|➜|➡|[-=]>|(?:^|[,(–—-]|\b(?:and|but|it was|this was)) ?(?:later|then|now|subsequently)\b"
_NEXT_STAGE = re.compile(
    rf"(?i)(?P<later>{_LATER})[\W\d]{{0,24}}(?:{_VERDICT.pattern})"
    rf"|(?:[,(/–—]| - |^|\b(?:and|but)\b)[\W\d]{{0,24}}(?:{'|'.join(_VERDICTS.values())})"
    r"(?= *(?:$|[,()\d]|(?:on|in|since|as of) (?:\w+ )?\d))"
)
SUCCESSOR = re.compile(
    rf"(?i)\b(?:{REPLACED}|deprecated|obsoleted)\b(?:[\W_]{{0,4}}(?:on|in) [\w ,/-]{{4,20}}?)?[\W_]{{0,4}}"
    r"(?:by|in favou?r of)\b(.*?)(?=\b(?:super[sc]edes|replaces)\b|$)"
)
PREDECESSOR = re.compile(rf"(?i)\b(?:super[sc]edes|replaces)\b(.*?)(?=\b(?:{REPLACED})\b|$)")
NOTHING = re.compile(
    r"(?i)\W*(?:n/?a|none|no|nothing|nil|null|tbd|not applicable|无|無|なし)?\W*|\W*(?:n/a|none)\b.*|[{<].*"
)
_LINK = re.compile(r"\[\]\([^()]*\)")


def sentences(line: str) -> list[str]:
    """Return a status's sentences in English, less what is denied, foreseen or conditional.

    Links come as `[](target)`.
    """
    if _offers_choices(line):
        return []
    for words, english in _WESTERN_EUROPEAN.items():
        line = re.sub(rf"(?i)\b(?:{words})\b(?![^()\s]*\.\w+\))", english, line)
    if not line.isascii():
        line = line.translate(str.maketrans("，、；：（）", ",,;:()"))
        for words, english in _CHINESE_AND_JAPANESE.items():
            # A link's target is a name, whatever words it holds.
            line = re.sub(rf"(?:{words})(?![^()\s]*\.\w+\))", english, line)
    return [_UNREAL.sub("", each).strip() for each in re.split(r"[.;][*_]* +|。", line.replace("**", ""))]


def is_unread(sentences: list[str]) -> bool:
    """Say whether a status says something, but in no word that is known here."""
    text = " ".join(sentences[:1])
    is_known = _VERDICT.search(" ".join(sentences)) or PREDECESSOR.search(text) or NOTHING.fullmatch(text)
    return not is_known


def is_partial(sentence: str) -> bool:
    return _PARTLY.search(_LINK.sub("0", sentence)) is not None


def _offers_choices(line: str) -> bool:
    """A template's `proposed | accepted | superseded by ...`, never filled in."""
    return (
        len(re.findall(r"[a-z] ?[|/] ?[A-Za-z…]", _LINK.sub("", line))) > 1
        and len(_VERDICT.findall(line)) > 2
    )


def status(lines: list[list[str]]) -> Status:
    """Read a status from lines of sentences. Of several verdicts the furthest counts, or one said to be later."""
    found: set[str | None] = set()
    for number, line in enumerate(lines):
        opened = False
        for sentence in line:
            text = _LINK.sub("record", sentence)
            if successor := SUCCESSOR.search(text):
                text = text[: successor.start() if NOTHING.fullmatch(successor[1]) else successor.start(1)]
            if is_partial(sentence):
                text = re.sub(rf"(?i){_CHANGE}.*", "", text)
            first = None if opened else _VERDICT.search(text)
            if first and number and re.search(r"[A-Za-z]{3}|[\u3040-\u9fff]{2}", text[: first.start()]):
                break  # Prose below the status.
            if first:
                opened = True
                found.add(first.lastgroup)
            elif not _NEXT_STAGE.match(text):
                continue
            for stage in _NEXT_STAGE.finditer(text, first.end() if first else 0):
                verdict = _VERDICT.search(stage[0])
                if verdict and verdict.lastgroup != Status.PROPOSED:
                    found = {verdict.lastgroup} | (set() if stage["later"] else found)
    return next((each for each in _VERDICTS if each in found), Status.ACTIVE)
