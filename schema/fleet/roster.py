"""The roster, workspaces, and who is blocked on whom."""

from datetime import datetime

from strawberry import ID

from crewline.core.kinds import BlockerReason, Presence
from crewline.schema.accounts.accounts import Account
from crewline.schema.channels import Channel
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, id_field, output, resolved
from crewline.schema.fleet.boards import BoardView
from crewline.schema.fleet.work import WorkItem
from crewline.schema.messages.asks import Ask
from crewline.store import rows
from crewline.store.accounts import accounts
from crewline.store.fleet import roster


@output()
class RosterEntry:
    """An agent's place in the tree, and what it is doing."""

    agent: Account = field("Who it is.")
    approved: bool = field("False while it, or an agent above it, is paused.")
    approved_itself: bool = field("What `setAgentApproval` last set for this agent.")
    presence: Presence = field("Whether it is there, and busy.")
    in_turn: bool = field("Whether a host is running a turn of it, which `stopTurn` can end.")
    activity: str | None = field("What it last said that it was doing.")
    last_seen_at: datetime | None = field("Its last request. It may lag by 30 seconds.")

    @resolved(Account | None)
    @staticmethod
    def parent(root: roster.RosterEntry, info: Info) -> Loaded[rows.Account]:
        """The agent above it. Null also where the caller cannot see that one."""
        return info.context.load(accounts.lookup.visible, root.parent_id)


@output()
class AgentWorkspace:
    """An agent with its home channel and its board."""

    id: ID = id_field()
    agent: Account = field("Whose it is.")
    home_channel: Channel = field("Where it talks with its owner.")
    board: BoardView = field("What it is working on.")


@output()
class AbsentAgent:
    """An agent that is waited on, and is not there."""

    handle: str = field("As the wait names it.")
    retired: bool = field("False if the caller knows of no agent that had this handle.")


@output()
class Blocker:
    """One thing that holds an agent up."""

    agent: Account = field("Who is blocked.")
    reason: BlockerReason = field("Where that is recorded.")
    on: list[Account] = field(
        "Who can unblock it. Empty for something outside, or an absent agent.", metadata={"size": 1}
    )
    since: datetime = field("When it began.")
    what: str | None = field("The first question, the halt's reason, or what is awaited.")
    ref: str | None = field("Where to follow it.")
    task_key: str | None = field("The task that waits.")
    ask: Ask | None = field("The pending ask.")
    work_item: WorkItem | None = field("For WORK, the oldest of its items, none of which is ready.")
    absent_agent: AbsentAgent | None = field("Set if it waits on a retired or unknown agent.")
    in_cycle: bool = field(
        "Whether one of `on` is in turn waiting on this agent, however indirectly."
    )
