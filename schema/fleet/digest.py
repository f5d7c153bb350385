"""What happened while the caller was away."""

from datetime import datetime

from crewline.schema.context import Info
from crewline.schema.declare import field, output, resolved
from crewline.schema.fleet.roster import Blocker
from crewline.schema.fleet.stalls import Stall
from crewline.schema.fleet.work import WorkItem
from crewline.schema.messages.asks import Ask
from crewline.store.fleet import blockers, stalls
from crewline.store.fleet.digest import MOST_LISTED

_LISTED = {"size": MOST_LISTED}


@output()
class Digest:
    """From the records of the caller's channels. Each list of the past has its newest 50."""

    since: datetime = field("Where it starts.")
    decisions: list[Ask] = field("Asks that were answered, or expired.", metadata=_LISTED)
    decision_count: int = field("How many there are in all.")
    finished: list[WorkItem] = field("Work items that were done.", metadata=_LISTED)
    finished_count: int = field("How many there are in all.")
    failed: list[WorkItem] = field("Work items that failed, and stay so.", metadata=_LISTED)
    failed_count: int = field("How many there are in all.")

    @resolved(list[Blocker], name="blockers", cost=2000)
    @staticmethod
    async def blockers_now(info: Info) -> list[blockers.Blocker]:
        """Who is blocked on whom now."""
        return await info.context.read(blockers.list_all)

    @resolved(list[Stall], name="stalls", cost=100)
    @staticmethod
    async def stalls_now(info: Info) -> list[stalls.Stall]:
        """What is stalled now."""
        return await info.context.read(stalls.list_all)
