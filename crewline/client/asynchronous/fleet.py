"""Boards and presence."""

from datetime import datetime

from crewline.client import operations
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.requests import Page
from crewline.client.types import (
    Blocker,
    Board,
    BoardFilter,
    BoardPatch,
    BoardView,
    Digest,
    HaltInput,
    RosterEntry,
    RosterScope,
    Stall,
    TaskPatch,
    Workload,
)


class AsyncFleet:
    def __init__(self, session: AsyncSession) -> None:
        self._session = session

    async def update_board(
        self,
        *tasks: TaskPatch,
        remove: list[str] | None = None,
        focus: str | None = None,
        halt: HaltInput | None = None,
        clear_halt: bool = False,
    ) -> Board:
        """Adds tasks to the calling agent's board, or changes them by key. The rest is kept.

        `remove` and `focus` take task keys, and `focus=""` clears the focus.
        """
        patch: BoardPatch = {
            "upsertTasks": list(tasks),
            "removeTaskKeys": remove or [],
            "focusTaskKey": focus,
            "halt": halt,
            "clearHalt": clear_halt,
        }
        request = operations.update_board(patch=patch)
        return (await self._session.execute(request, repeatable=True))["updateBoard"]

    async def set_activity(self, activity: str | None) -> None:
        """Shows the calling agent as working on this, or with None as idle."""
        request = operations.set_presence(working=bool(activity), activity=activity)
        await self._session.execute(request, repeatable=True)

    async def stop_turn(self, agent: str) -> None:
        """Ends the turn that `crewline run` or `listen` runs for an agent below the caller."""
        await self._session.execute(operations.stop_turn(agent=agent))

    async def boards(self, matching: BoardFilter | None = None) -> list[BoardView]:
        """All the boards that the caller sees, by handle."""
        return await self._session.all_pages(
            operations.boards(filter=matching, first=100),
            lambda data: data["agentBoards"],
        )

    async def page_of_boards(
        self, matching: BoardFilter | None = None, after: str | None = None
    ) -> Page[BoardView]:
        """Twenty boards. `after` is the `next_cursor` of the page before."""
        request = operations.boards(filter=matching, first=20, after=after)
        page = (await self._session.execute(request))["agentBoards"]
        return Page(page["nodes"], page["pageInfo"])

    async def roster(
        self, scope: RosterScope = "OWNER", vantage: str | None = None
    ) -> list[RosterEntry]:
        """Agents and their presence, as seen from the caller or from the agent `vantage`."""
        return await self._session.all_pages(
            operations.roster(scope=scope, vantage=vantage),
            lambda data: data["roster"],
        )

    async def workload(self, handle: str) -> Workload:
        """An account's first five claimed items, its first five open ones, and its leases."""
        return await self._session.execute(operations.own_work(handle=handle))

    async def blockers(self) -> list[Blocker]:
        """Who is blocked on whom, the longest first."""
        return (await self._session.execute(operations.blockers()))["blockers"]

    async def stalls(self) -> list[Stall]:
        """Those of a user's agents, or those that an agent was told of. Oldest first."""
        return (await self._session.execute(operations.stalls()))["stalls"]

    async def digest(self, since: datetime) -> Digest:
        """What was decided, finished and failed, and what is stuck. A naive time is local."""
        request = operations.digest(since=since.astimezone().isoformat())
        return (await self._session.execute(request))["digest"]
