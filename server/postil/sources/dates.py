"""Dates as other tools' documents write them."""

import contextlib
import re
from datetime import datetime

from postil.model.times import parse_time


def dates_in(texts: list[str]) -> list[datetime]:
    """Return the dates that texts are or hold, such as `2024/3/1` or `1.3.2024`."""
    found = []
    for text in texts:
        days = re.findall(r"(\d{4})[-/](\d\d?)[-/](\d\d?)\b", text)[:1]
        days += (each[::-1] for each in re.findall(r"\b(\d\d?)\.(\d\d?)\.(\d{4})\b", text)[:1])
        for attempt in (text.strip("{}[] \"'"), *map("-".join, days)):
            with contextlib.suppress(ValueError):
                if 1970 < (moment := parse_time(attempt)).year < 2200:
                    found.append(moment)
    return found
