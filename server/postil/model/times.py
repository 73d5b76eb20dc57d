"""Dates and times as people type them. In a file, no zone means UTC; in a query, the person's own."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

Clock = Callable[[], datetime]

UNKNOWN_TIME = -(2**62)
_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_SPAN = (
    r"(?:(?P<count>\d{1,7})[ _-]*|an?[ _-]+)"
    r"(?:(?P<short>mo|[smhdwy])|(?P<long>sec(?:ond)?|min(?:ute)?|hour|day|week|month|year)s?)(?:[ _-]+ago)?"
)
_SPAN_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}
_TIME = (
    r"(?:(?:T|,?\s+(?:at\s+)?)(?P<h>\d{1,2}):(?P<mi>\d\d)(?::(?P<s>\d\d)(?P<f>[.,]\d+)?)?\s*(?P<half>[ap]m)?"
    r"\s*(?P<utc>Z|UTC|GMT)?\s*(?P<zone>[+-]\d\d(?::?\d\d)?)?)?"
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
    return utc(_as_written(text))


def _as_written(text: str) -> datetime:
    """Return a date in UTC if it names a zone, and otherwise without one."""
    text = text.strip()
    if len(text) > 80:
        raise ValueError("that is too long to be a date; write it as 2025-03-05")
    try:
        return _from_iso(text)
    except (ValueError, OverflowError):
        pass
    if re.fullmatch(r"\d{10}(\d{3})?", text):
        return datetime.fromtimestamp(int(text) / (1000 if len(text) > 10 else 1), UTC)
    for form in _FORMS:
        if found := re.fullmatch(form + _TIME, text, re.IGNORECASE):
            return _assemble(text, found.groupdict())
    raise ValueError(f"'{text}' is not a date; write it as 2025-03-05 or 2025-03-05T09:30:00Z")


def _from_iso(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return utc(moment) if moment.tzinfo else moment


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
    zone = parts["zone"] or ("Z" if parts["utc"] else "")
    clock = f"{hour:02}:{parts['mi'] or '00'}:{parts['s'] or '00'}{parts['f'] or ''}{zone}"
    try:
        return _from_iso(f"{parts['y']}-{month:02}-{day:02}T{clock}")
    except (ValueError, OverflowError) as error:
        raise ValueError(f"'{text}' is not a real date ({error}); correct it") from None


def parse_moment(
    text: str, present: datetime, *, end_of_day: bool = False, zone: tzinfo | None = None
) -> datetime:
    """Read a date, a day or period such as `monday` or `last week`, or a span back from the present such as `2h`.

    A day or time that names no zone is in `zone`, by default the person's own, and keeps that zone's offset.
    """
    word = text.strip().lower()
    if re.fullmatch(r"\d+\s*M", text.strip()):
        raise ValueError(f"'{text}' is ambiguous; write m for minutes and mo for months")
    if span := re.fullmatch(_SPAN, word):
        unit = span["short"] or ("mo" if span["long"] == "month" else span["long"][0])
        return before(present, int(span["count"] or 1) * _SPAN_SECONDS[unit])
    if word == "now":
        return present
    if period := _period(word, present.astimezone(zone).date()):
        moment = (
            datetime.combine(period[1], time.max) if end_of_day else datetime.combine(period[0], time.min)
        )
    else:
        moment = _as_written(text)
        if end_of_day and ":" not in word and moment.time() == time.min:
            moment = moment.replace(hour=23, minute=59, second=59, microsecond=999_999)
    if moment.tzinfo or not 1970 < moment.year < 3000:  # Systems know no zones for such years.
        return utc(moment)
    return moment.replace(tzinfo=zone) if zone else moment.astimezone()


def parse_as_of(text: str, present: datetime, zone: tzinfo | None = None) -> datetime:
    """Read a moment to look back from. On a bare day, a memory that is dated that day holds, in any zone."""
    moment = parse_moment(text, present, zone=zone)
    return (
        max(moment, moment.replace(tzinfo=UTC)) if moment.time() == time.min and ":" not in text else moment
    )


def _period(words: str, today: date) -> tuple[date, date] | None:
    """Return the first and last day that words such as `friday` or `this month` mean. A week starts on Monday."""
    if words in ("today", "yesterday"):
        day = today - timedelta(days=words == "yesterday")
        return day, day
    if not (found := re.fullmatch(r"(?:(last|this)[ _-]+)?([a-z]{3,9})", words)):
        return None
    is_last, name = found[1] == "last", found[2]
    if weekdays := [number for number, full in enumerate(_WEEKDAYS) if full.startswith(name)]:
        day = today - timedelta(days=(today.weekday() - weekdays[0]) % 7 or 7 * is_last)
        return day, day
    if not found[1] or name not in ("week", "month", "year"):
        return None

    def start(day: date) -> date:
        if name == "week":
            return day - timedelta(days=day.weekday())
        return day.replace(day=1, month=1 if name == "year" else day.month)

    end = start(today) - timedelta(days=1) if is_last else today
    return start(end), end


def local(moment: datetime) -> datetime:
    """Return a stored time as its reader's clock shows it. A bare date, stored as UTC's midnight, is that day anywhere."""
    return moment if utc(moment).time() == time.min or not 1970 < moment.year < 3000 else moment.astimezone()


def before(present: datetime, seconds: float) -> datetime:
    try:
        return present - timedelta(seconds=seconds)
    except OverflowError:
        return datetime.min.replace(tzinfo=UTC)


def duration(seconds: float) -> str:
    """Return a span in its largest whole unit, such as "3 hours", or nothing if it is under a minute."""
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if (count := int(seconds // size)) > 0:
            return f"{count} {unit}{'s' * (count > 1)}"
    return ""


def micros(moment: datetime | None) -> int:
    return UNKNOWN_TIME if moment is None else round(moment.timestamp() * 1_000_000)
