"""Inbox items."""

from datetime import datetime

from strawberry import ID

from crewline.core.kinds import InboxReason
from crewline.schema.accounts.accounts import Account
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, id_field, output, resolved
from crewline.schema.fleet.stalls import Stall
from crewline.schema.fleet.work import WorkItem
from crewline.schema.messages.asks import Ask
from crewline.schema.messages.messages import Message
from crewline.store import rows
from crewline.store.fleet import stalls, work_items
from crewline.store.messages import asks, inbox, messages


@output()
class InboxItem:
    """Something that wants the caller's attention. It stays until it is acknowledged."""

    id: ID = id_field()
    reason: InboxReason = field("Why it is here.")
    sender: Account = field("Who caused it. For an expired ask, its author.", name="from")
    created_at: datetime = field("When it arrived.")
    notice: str | None = field("What a NOTICE, STALLED or WORK item says, in plain text.")

    @resolved(Message | None)
    @staticmethod
    def message(root: inbox.InboxItem, info: Info) -> Loaded[rows.Message]:
        """HALT, NOTICE and STALLED items have none."""
        return info.context.load(messages.lookup.visible, root.message_id)

    @resolved(Ask | None)
    @staticmethod
    def ask(root: inbox.InboxItem, info: Info) -> Loaded[rows.Ask]:
        """For ASK and ANSWER, and for a reply with which an ask's author amends it."""
        return info.context.load(asks.by_id, root.ask_id)

    @resolved(WorkItem | None)
    @staticmethod
    def work_item(root: inbox.InboxItem, info: Info) -> Loaded[work_items.WorkItem]:
        """For WORK, unless that is about a lease."""
        return info.context.load(work_items.lookup.visible, root.work_item_id)

    @resolved(Stall | None)
    @staticmethod
    def stall(root: inbox.InboxItem, info: Info) -> Loaded[stalls.Stall]:
        """For STALLED, unless that is about a failing handler or another owner's agent."""
        stall_id = int(root.cause) if root.cause and root.cause.isdecimal() else None
        return info.context.load(stalls.by_id, stall_id)
