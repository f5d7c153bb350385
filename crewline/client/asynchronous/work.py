"""Work items."""

from collections.abc import Sequence
from uuid import uuid4

from crewline.client import operations
from crewline.client.asynchronous.channels import AsyncChannels
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.requests import Page
from crewline.client.types import WorkItem, WorkItemInFull, WorkState
from crewline.core.errors import not_found

UNFINISHED: Sequence[WorkState] = ("OPEN", "CLAIMED", "FAILED")


class AsyncWork:
    """Each change happens once, however often it is retried. A `key` does so across processes."""

    def __init__(self, session: AsyncSession, channels: AsyncChannels) -> None:
        self._session = session
        self._channels = channels

    async def add(
        self,
        title: str,
        *,
        channel: str | None = None,
        description: str | None = None,
        assignee: str | None = None,
        after: Sequence[str] = (),
        key: str | None = None,
    ) -> WorkItemInFull:
        """`after` has the ids of items that must be done first. `channel` defaults to theirs."""
        if after and not channel:
            channel_id = (await self.get(after[0]))["channel"]["id"]
        else:
            channel_id = (await self._channels.find_joined(channel))["id"]
        request = operations.create_work_item(
            input={
                "channelId": channel_id,
                "title": title,
                "description": description,
                "assignee": assignee,
                "after": list(after),
                "idempotencyKey": key or uuid4().hex,
            }
        )
        return (await self._session.execute(request, repeatable=True))["createWorkItem"]

    async def get(self, item_id: str) -> WorkItemInFull:
        item = (await self._session.execute(operations.one_work_item(id=item_id)))["workItem"]
        if not item:
            raise not_found(f"The work item {item_id}")
        return item

    async def page(
        self,
        channel: str | None = None,
        *,
        states: Sequence[WorkState] | None = UNFINISHED,
        assignee: str | None = None,
        ready: bool | None = None,
        limit: int = 50,
        after: str | None = None,
    ) -> Page[WorkItem]:
        """Oldest first, by default from all channels. `after` takes a page's `next_cursor`."""
        request = operations.work_items(
            channel=(await self._channels.find_joined(channel))["id"] if channel else None,
            states=None if states is None else list(states),
            assignee=assignee,
            ready=ready,
            first=limit,
            after=after,
        )
        found = (await self._session.execute(request))["workItems"]
        return Page(found["nodes"], found["pageInfo"])

    async def claim(
        self, item_id: str | None = None, *, channel: str | None = None, key: str | None = None
    ) -> WorkItemInFull | None:
        """That item, or the oldest ready one that is the caller's or nobody's. None if none is.

        Without `channel` it looks in all of the caller's.
        """
        request = operations.claim_work_item(
            id=item_id,
            channel=(await self._channels.find_joined(channel))["id"] if channel else None,
            key=key or uuid4().hex,
        )
        return (await self._session.execute(request, repeatable=True))["claimWorkItem"]

    async def update(
        self,
        item_id: str,
        state: WorkState | None = None,
        *,
        assignee: str | None = None,
        note: str | None = None,
        title: str | None = None,
        description: str | None = None,
        after: Sequence[str] | None = None,
        key: str | None = None,
    ) -> WorkItemInFull:
        """DONE, FAILED or CANCELLED ends an item, and OPEN releases or reopens it.

        `assignee` hands it over, with "" to nobody.
        """
        request = operations.update_work_item(
            id=item_id,
            state=state,
            assignee=assignee,
            note=note,
            title=title,
            description=description,
            after=None if after is None else list(after),
            key=key or uuid4().hex,
        )
        return (await self._session.execute(request, repeatable=True))["updateWorkItem"]
