"""Dates and timestamps as days since 1970-01-01, an origin that is the same for every file."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

DateOrder = Literal["day_first", "month_first"]

EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_MAX_LENGTH = 60
_ISO_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?")
_TIME = re.compile(
    r"(?i)(?:,? |T)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r"(?: ?(?P<meridiem>[ap])m)? ?(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<offset>\d\d(?::?\d\d)?))?$"
)
_WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(st|nd|rd|th)\b")
_MONTH_NAME = re.compile(
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember|t)?"
    r"|oct(ober)?|(nov|dec)(ember)?)\.?"
)
# A pattern, and the strptime formats of its fields: one, or one for each DateOrder.
_FORMATS = [
    (re.compile(pattern), formats)
    for pattern, *formats in [
        (r"\d{4}([-/.])\d\d?\1\d\d?|\d{4} ?年 ?\d\d? ?月 ?\d\d? ?[日号]", "%Y %m %d"),
        (r"\d{4}-\d\d|\d{4} ?年 ?\d\d? ?月", "%Y %m"),
        (r"\d\d?([-/.])\d\d?\1\d{4}", "%d %m %Y", "%m %d %Y"),
        (r"\d\d?/\d\d?/\d\d|\d\d([-.])\d\d\1\d\d", "%d %m %y", "%m %d %y"),
        (r"\d\d?[-/. ]*[a-z]{3}[-/, ]*\d{4}", "%d %b %Y"),
        (r"\d\d?[-/ ][a-z]{3}[-/ ]\d\d", "%d %b %y"),
        (r"[a-z]{3}[- ]\d\d?[-, ]+\d{4}", "%b %d %Y"),
        (r"\d{4}[-/ ][a-z]{3}[-/ ]\d\d?", "%Y %b %d"),
        (r"[a-z]{3}[- ]\d{4}", "%b %Y"),
    ]
]


class ParsedDate(NamedTuple):
    """The day number under each DateOrder, or None if that order gives no valid date."""

    day_first: float | None
    month_first: float | None

    @property
    def is_ambiguous(self) -> bool:
        return None not in self and self.day_first != self.month_first


def parse_date(text: str) -> ParsedDate | None:
    """Return None unless `text` is a date. A time is a fraction of a day; a zone becomes UTC."""
    if len(text) > _MAX_LENGTH:
        return None
    if _ISO_TIMESTAMP.fullmatch(text):
        return _parse_iso_timestamp(text)
    time = _TIME.search(text)
    if not time:
        return _parse_calendar_date(text)
    parsed, seconds = _parse_calendar_date(text[: time.start()]), _count_seconds(time)
    if parsed is None or seconds is None:
        return None
    return ParsedDate(
        *(None if days is None else (days * 86_400 + seconds) / 86_400 for days in parsed)
    )


def is_ambiguous_date(text: str) -> bool:
    parsed = parse_date(text)
    return parsed is not None and parsed.is_ambiguous


def format_date(days: float) -> str:
    """Return the ISO date of day number `days`."""
    ordinal = EPOCH.toordinal() + int(days // 1)
    return date.fromordinal(min(max(ordinal, 1), date.max.toordinal())).isoformat()


def _parse_iso_timestamp(text: str) -> ParsedDate | None:
    try:
        timestamp = datetime.fromisoformat(text)
    except ValueError:
        return None
    offset = timestamp.utcoffset()
    elapsed = (
        timestamp.replace(tzinfo=None) - EPOCH - offset if offset is not None else timestamp - EPOCH
    )
    return ParsedDate(elapsed / _DAY, elapsed / _DAY)


def _count_seconds(time: re.Match[str]) -> float | None:
    """Return the seconds since midnight UTC, or None if the hour is out of range."""
    hour = int(time["hour"])
    if hour > (12 if time["meridiem"] else 24):
        return None
    if time["meridiem"]:
        hour = hour % 12 + (12 if time["meridiem"] in "pP" else 0)
    minutes = 60 * hour + int(time["minute"])
    if offset := time["offset"]:
        offset_minutes = 60 * int(offset[:2]) + int(offset[2:].lstrip(":") or 0)
        minutes -= offset_minutes if time["sign"] == "+" else -offset_minutes
    return 60 * minutes + float(time["second"] or 0)


@lru_cache(maxsize=4096)
def _parse_calendar_date(text: str) -> ParsedDate | None:
    text = _MONTH_NAME.sub(lambda name: name[0][:3], _WEEKDAY_OR_ORDINAL.sub("", text.lower()))
    for pattern, formats in _FORMATS:
        if pattern.fullmatch(text):
            fields = " ".join(re.findall(r"\d+|[a-z]+", text))
            days = [_count_days(fields, date_format) for date_format in formats]
            return None if set(days) == {None} else ParsedDate(days[0], days[-1])
    return None


def _count_days(fields: str, date_format: str) -> float | None:
    try:
        return (datetime.strptime(fields, date_format) - EPOCH) / _DAY
    except ValueError:
        return None
