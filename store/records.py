"""Building row classes from PostgreSQL's records, always by column name."""

from collections.abc import Callable
from dataclasses import fields
from operator import itemgetter
from typing import Any, TypeVar

from asyncpg import Record

T = TypeVar("T")

Reader = Callable[[Record], T]


def reader(row_class: Callable[..., T], **convert: Callable[[Any], object]) -> Reader[T]:
    """Fills each field of a dataclass from the column of its name, and ignores other columns.

    `convert` has a function for each field that holds another row or a list of them. It is not
    called for a null.
    """
    columns = itemgetter(*(field.name for field in fields(row_class)))  # type: ignore[arg-type]
    if not convert:
        return lambda record: row_class(*columns(record))

    def read(record: Record) -> T:
        row = row_class(*columns(record))
        for name, converted in convert.items():
            if (value := record[name]) is not None:
                setattr(row, name, converted(value))
        return row

    return read


def each(read: Callable[[Any], T]) -> Callable[[list[Any]], list[T]]:
    return lambda values: [read(value) for value in values]
