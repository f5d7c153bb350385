"""What wants the caller's attention."""

from collections.abc import AsyncGenerator, Sequence

from crewline.client import operations
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.requests import Page
from crewline.client.results import Acknowledged
from crewline.client.retries import Deadline
from crewline.client.types import Halt, InboxItem, InboxReason, SetAsideItem
from crewline.core.errors import invalid


class AsyncInbox:
    """Items are listed oldest first, and stay until they are acknowledged."""

    def __init__(self, session: AsyncSession) -> None:
        self._session = session

    async def read(
        self, *, limit: int = 50, reasons: list[InboxReason] | None = None
    ) -> Page[InboxItem]:
        """The items that are there now."""
        request = operations.inbox(first=limit, reasons=reasons or None)
        page = (await self._session.execute(request))["inbox"]
        return Page(page["nodes"], page["pageInfo"])

    async def wait(
        self,
        timeout: float | None = None,
        *,
        limit: int = 50,
        reasons: list[InboxReason] | None = None,
    ) -> Page[InboxItem]:
        """As `read`, once there is an item or `timeout` seconds are up."""
        deadline = Deadline(timeout)
        while True:
            data = await self._session.until(deadline).long_poll(
                lambda wait: operations.inbox(first=limit, wait=wait, reasons=reasons or None)
            )
            if data["inbox"]["nodes"] or not deadline.seconds_left:
                return Page(data["inbox"]["nodes"], data["inbox"]["pageInfo"])

    async def listen(
        self, *, reasons: list[InboxReason] | None = None
    ) -> AsyncGenerator[InboxItem, None]:
        """Each item in turn, for ever. One is acknowledged when the next is asked for."""
        patient = AsyncInbox(self._session.until(Deadline(None)))
        while True:
            # One at a time: handling an item may end or acknowledge those behind it.
            for item in await self.wait(limit=1, reasons=reasons):
                yield item
                await patient.acknowledge(item["id"])

    async def acknowledge(self, *item_ids: str) -> int:
        """Takes items out of the inbox. How many of them were still in it."""
        request = operations.acknowledge(ids=list(item_ids))
        return (await self._session.execute(request, repeatable=True))["acknowledge"]

    async def acknowledge_any(self, *ids: str) -> Acknowledged:
        """As `acknowledge`, but it also takes the ids of the items' messages or asks."""
        if not (wanted := " ".join(ids).replace(",", " ").split()):
            raise invalid("Give the id of at least one inbox item.")
        found = await self.items_about(wanted)
        count = await self.acknowledge(*(item for items in found.values() for item in items))
        return Acknowledged(count, [one for one, items in found.items() if not items])

    async def set_aside(self, *item_ids: str, problem: str) -> int:
        """Takes out items that cannot be handled, and tells the owner why. How many were there."""
        request = operations.set_aside(ids=list(item_ids), problem=problem)
        return (await self._session.execute(request, repeatable=True))["setAside"]

    async def set_aside_items(self) -> list[SetAsideItem]:
        """Those of the caller, and of the agents that it owns or is above."""
        return await self._session.all_pages(
            operations.set_aside_items(), lambda data: data["setAsideItems"]
        )

    async def settle_set_aside(self, *item_ids: str, retry: bool) -> int:
        """Puts them back in their inboxes, or else drops them. How many were set aside."""
        request = operations.settle_set_aside(ids=list(item_ids), retry=retry)
        return (await self._session.execute(request))["settleSetAside"]

    async def halts(self, items: Sequence[InboxItem]) -> dict[str, Halt]:
        """Why the agent of each HALT item has stopped, by item id."""
        halted = {item["from"]["handle"]: item["id"] for item in items if item["reason"] == "HALT"}
        if not halted:
            return {}
        data = await self._session.execute(operations.halts(handles=list(halted)))
        boards = (view["board"] for view in data["agentBoards"]["nodes"])
        return {
            halted[board["agent"]["handle"]]: board["halt"]
            for board in boards
            if board["halt"] and board["agent"]["handle"] in halted
        }

    async def items_about(
        self, ids: Sequence[str], *, reasons: list[InboxReason] | None = None
    ) -> dict[str, list[str]]:
        """For each id of an item, a message or an ask, the ids of its items in the inbox."""
        found: dict[str, list[str]] = {one: [] for one in ids}
        items = await self._session.all_pages(
            operations.inbox_ids(reasons=reasons),
            lambda data: data["inbox"],
        )
        for item in items:
            # Items, messages and asks are numbered from one sequence, so no two share an id.
            for subject in (item, item["message"], item["ask"]):
                if subject and subject["id"] in found:
                    found[subject["id"]].append(item["id"])
        return found
