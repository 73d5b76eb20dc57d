"""Dates and times as people type them. No zone means UTC."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

UNKNOWN_TIME = -(2**62)
_MONTHS = "january february march april may june july august september october november december".split()
_SPAN_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}
_TIME = (
    r"(?:(?:T|,?\s+(?:at\s+)?)(?P<h>\d{1,2}):(?P<mi>\d\d)(?::(?P<s>\d\d)(?P<f>[.,]\d+)?)?\s*(?P<half>[ap]m)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?P<zone>[+-]\d\d(?::?\d\d)?)?)?"
)
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_FORMS = (
    r"(?P<y>\d{4})\s*[-/.年]\s*(?P<m>\d{1,2}|[a-z]{3,9})\s*[-/.月]\s*(?P<d>\d{1,2})日?",
    _WEEKDAY + _DAY + r"[-. ]+(?:of )?(?P<m>[a-z]{3,9})[-.,]*\s*(?P<y>\d{4})",
    _WEEKDAY + r"(?P<m>[a-z]{3,9})\.?\s+" + _DAY + r",?\s+(?P<y>\d{4})",
    r"(?P<a>\d{1,2})(?P<sep>[-/.])(?P<b>\d{1,2})[-/.](?P<y>\d{4})",
)


def now() -> datetime:
    return datetime.now(UTC)


def iso(moment: datetime) -> str:
    return utc(moment).isoformat().replace("000+00:00", "Z").replace("+00:00", "Z")


def utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


def parse_time(text: str) -> datetime:
    """Read a date, with or without a time. Raises ValueError with the cause and the remedy."""
    text = text.strip()
    if len(text) > 80:
        raise ValueError("that is too long to be a date; write it as 2025-03-05")
    try:
        return utc(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        pass
    if re.fullmatch(r"\d{10}(\d{3})?", text):
        return datetime.fromtimestamp(int(text) / (1000 if len(text) > 10 else 1), UTC)
    for form in _FORMS:
        if found := re.fullmatch(form + _TIME, text, re.IGNORECASE):
            return _assemble(text, found.groupdict())
    raise ValueError(f"'{text}' is not a date; write it as 2025-03-05 or 2025-03-05T09:30:00Z")


def _assemble(text: str, parts: dict[str, str]) -> datetime:
    if "a" in parts:
        first, second = int(parts["a"]), int(parts["b"])
        if first != second and max(first, second) <= 12:
            raise ValueError(
                f"'{text}' is ambiguous: the day or the month could come first; write it as "
                f"{parts['y']}-{first:02}-{second:02} or {parts['y']}-{second:02}-{first:02}"
            )
        month, day = sorted((first, second))
    else:
        name = parts["m"].lower()
        named = (number for number, full in enumerate(_MONTHS, 1) if full.startswith(name))
        month, day = int(name) if name.isdigit() else next(named, 0), int(parts["d"])
    hour = int(parts["h"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    clock = f"{hour:02}:{parts['mi'] or '00'}:{parts['s'] or '00'}{parts['f'] or ''}{parts['zone'] or ''}"
    try:
        return utc(datetime.fromisoformat(f"{parts['y']}-{month:02}-{day:02}T{clock}"))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"'{text}' is not a real date ({error}); correct it") from None


def parse_moment(text: str, present: datetime, *, end_of_day: bool = False) -> datetime:
    """Read a date, `today`, `yesterday`, or a span back from the present such as `2h`."""
    word = text.strip().lower()
    if re.fullmatch(r"\d+\s*M", text.strip()):
        raise ValueError(f"'{text}' is ambiguous; write m for minutes and mo for months")
    if span := re.fullmatch(r"(\d{1,7})\s*(mo|[smhdwy])", word):
        return before(present, int(span[1]) * _SPAN_SECONDS[span[2]])
    if word == "now":
        return present
    if word in ("today", "yesterday"):
        day = present.replace(hour=0, minute=0, second=0, microsecond=0)
        moment = day - timedelta(days=word == "yesterday")
    else:
        moment = parse_time(text)
    if end_of_day and ":" not in word and moment.time() == datetime.min.time():
        return moment.replace(hour=23, minute=59, second=59, microsecond=999_999)
    return moment


def before(present: datetime, seconds: float) -> datetime:
    try:
        return present - timedelta(seconds=seconds)
    except OverflowError:
        return datetime.min.replace(tzinfo=UTC)


def micros(moment: datetime | None) -> int:
    return UNKNOWN_TIME if moment is None else round(moment.timestamp() * 1_000_000)
