"""Loading many rows of one view by their ids, in one statement."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from crewline.store.callers import Caller
from crewline.store.database import Db
from crewline.store.rows import Columns

T = TypeVar("T")

Lookup = Callable[[Db, Caller | None, list[int]], Awaitable[dict[int, T]]]


def _lookup(view: str, build: Callable[[Columns], T], key: str, condition: str) -> Lookup[T]:
    sql = f"SELECT * FROM {view} WHERE {key} = ANY ($ids) AND {condition}"

    async def load(db: Db, caller: Caller | None, ids: list[int]) -> dict[int, T]:
        records = await db.rows(sql, ids=ids, caller=caller and caller.id)
        return {record[key]: build(record) for record in records}

    return load


def unchecked(view: str, build: Callable[[Columns], T], key: str = "id") -> Lookup[T]:
    """Only for what is reached through something that the caller has been let in to."""
    return _lookup(view, build, key, "true")


def for_participants(view: str, build: Callable[[Columns], T]) -> Lookup[T]:
    return _lookup(view, build, "id", "takes_part($caller, channel_id)")
