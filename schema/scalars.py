"""The scalars and enums."""

import inspect
from datetime import UTC, datetime
from typing import NewType

import strawberry
from strawberry.types.scalar import ScalarDefinition

from crewline.core import kinds

Long = NewType("Long", int)


def _parse_long(value: object) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int or abs(value) > 2**53:
        raise ValueError("Long takes a whole number up to 2^53.")
    return value


def _parse_date_time(value: str) -> datetime:
    try:
        moment = datetime.fromisoformat(value.strip().upper())
    except (AttributeError, ValueError):
        moment = None
    if moment is None or moment.tzinfo is None or not 1970 <= moment.year < 9999:
        raise ValueError("DateTime takes ISO 8601 with an offset, such as 2030-01-31T09:00:00Z.")
    return moment.astimezone(UTC)


SCALARS: dict[object, ScalarDefinition] = {
    Long: strawberry.scalar(
        name="Long",
        description="A whole number up to 2^53, sent as a JSON number.",
        serialize=int,
        parse_value=_parse_long,
    ),
    datetime: strawberry.scalar(
        name="DateTime",
        description="ISO 8601, with an offset.",
        serialize=datetime.isoformat,
        parse_value=_parse_date_time,
    ),
}

for _kind in kinds.Kind.__subclasses__():
    strawberry.enum(_kind, description=inspect.getdoc(_kind))
