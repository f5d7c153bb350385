"""Loading many rows of one view by their ids, in one statement."""

from typing import Generic, TypeVar

from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.records import Reader

T = TypeVar("T")

FOR_PARTICIPANTS = "takes_part($caller, channel_id)"


class Lookup(Generic[T]):
    """`visible_if` is the SQL condition under which `$caller` may see a row."""

    def __init__(self, view: str, read: Reader[T], *, visible_if: str, key: str = "id") -> None:
        self.read = read
        self._view = view
        self._key = key
        self._any = f"SELECT * FROM {view} WHERE {key} = ANY ($ids)"
        self._visible = f"{self._any} AND {visible_if}"

    async def visible(self, db: Db, caller: Caller, ids: list[int]) -> dict[int, T]:
        """Leaves out what the caller may not see now."""
        records = await db.rows(self._visible, ids=ids, caller=caller.id)
        return {record[self._key]: self.read(record) for record in records}

    async def unchecked(self, db: Db, ids: list[int]) -> dict[int, T]:
        """Only within the transaction or snapshot that has checked access.

        It takes no caller, so that it cannot be given to a resolver's `context.load`.
        """
        records = await db.rows(self._any, ids=ids)
        return {record[self._key]: self.read(record) for record in records}

    def subquery(self, id: str) -> str:
        """SQL for the whole row with this id, unchecked, as one value for `read`."""
        return f"(SELECT found FROM {self._view} found WHERE found.{self._key} = {id})"
