"""Times as people type them."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo

from crewline.core.errors import invalid

_UNITS = {"S": "seconds", "M": "minutes", "H": "hours", "D": "days"}
TIME_EXAMPLES = "8h, 22:30, 2027-01-31 or 2027-01-31T22:30"


def typed_time(text: str, zone: tzinfo | None = None, *, ends_day: bool = False) -> datetime:
    """A duration ago, the last time that a clock showed so, or a date, in `zone` or local time.

    A date alone stands for the start of that day, or with `ends_day` for its end.
    """
    with suppress(ValueError, OverflowError):
        moment = _parse(text.strip().upper(), datetime.now(zone), ends_day)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=zone).astimezone(zone)
        if 1970 < moment.year < 9999:
            return moment
    raise invalid(f"{text[:40]!r} is not a time. Write one like {TIME_EXAMPLES}.")


def _parse(said: str, now: datetime, ends_day: bool) -> datetime:
    if ago := re.fullmatch(r"([\d.]+) ?([SMHD])", said):
        return now.astimezone() - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
    if re.fullmatch(r"\d\d?:\d\d", said):
        today = datetime.combine(now.date(), time.fromisoformat(said.zfill(5)), now.tzinfo)
        return today - timedelta(days=today > now)
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(said), time()) + timedelta(days=ends_day)
    return datetime.fromisoformat(said)
