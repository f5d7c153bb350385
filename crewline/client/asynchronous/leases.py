"""Leases on paths."""

from collections.abc import Sequence

from crewline.client import operations
from crewline.client.asynchronous.channels import AsyncChannels
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.retries import Deadline
from crewline.client.types import Lease, LeaseConflict

_PATHS_A_REQUEST = 1_000


class AsyncLeases:
    def __init__(self, session: AsyncSession, channels: AsyncChannels) -> None:
        self._session = session
        self._channels = channels

    async def take(
        self,
        scope: str,
        *paths: str,
        seconds: int | None = None,
        note: str | None = None,
        channel: str | None = None,
        organization_id: str | None = None,
        queue: bool = False,
        wait: float = 0,
    ) -> Lease:
        """Takes a lease on globs, or renews it. `channel` shares it with other owners' agents.

        If another account's overlaps, this is refused, unless it may `queue` or `wait` for so many
        seconds. Then check `granted`: until that is true it only holds a place in the queue.
        """
        channel_id = (await self._channels.find_joined(channel))["id"] if channel else None
        deadline = Deadline(wait)
        session = self._session.until(deadline) if wait else self._session
        while True:
            data = await session.long_poll(
                lambda poll_seconds: operations.acquire_lease(
                    scope=scope,
                    paths=list(paths),
                    seconds=seconds,
                    note=note,
                    channel=channel_id,
                    organization=organization_id,
                    queue=queue or wait > 0,
                    wait=poll_seconds,
                )
            )
            if data["acquireLease"]["granted"] or not deadline.seconds_left:
                return data["acquireLease"]

    async def release(self, lease_id: str) -> None:
        await self._session.execute(operations.release_lease(id=lease_id))

    async def visible(self, scope: str | None = None, *, holder: str | None = None) -> list[Lease]:
        """Those held and those queued, oldest first."""
        request = operations.leases(scope=scope, holder=holder)
        return (await self._session.execute(request))["leases"]

    async def own(self, scope: str | None = None) -> list[Lease]:
        me = (await self._session.execute(operations.viewer()))["viewer"]["account"]["handle"]
        return await self.visible(scope, holder=me)

    async def conflicts(self, scope: str, paths: Sequence[str]) -> list[LeaseConflict]:
        """Which of these files, named from the top of the scope, other accounts hold."""
        found: list[LeaseConflict] = []
        for start in range(0, len(paths), _PATHS_A_REQUEST):
            some = list(paths[start : start + _PATHS_A_REQUEST])
            request = operations.lease_conflicts(scope=scope, paths=some)
            found += (await self._session.execute(request))["leaseConflicts"]
        return found
