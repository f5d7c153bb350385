"""What `crewline run` and `listen` keep on the server."""

from datetime import datetime

from strawberry import ID

from crewline.core.kinds import InboxReason
from crewline.schema.accounts.accounts import Account
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, id_field, output, resolved
from crewline.schema.messages.messages import Message
from crewline.store import rows
from crewline.store.fleet import hosts
from crewline.store.messages import messages, set_aside


@output()
class HostLease:
    """One program's sole right to handle the caller's inbox."""

    seconds: int = field("How long it lasts. A host that cannot renew it ends its turn by then.")

    @resolved(Account | None)
    @staticmethod
    def stop_requested_by(root: hosts.HostLease, info: Info) -> Loaded[rows.Account]:
        """Who wants this turn stopped."""
        return info.context.profile(root.stop_requested_by)


@output()
class SetAsideItem:
    """An inbox item that its handler kept failing on."""

    id: ID = id_field()
    account: Account = field("Whose item it is.")
    reason: InboxReason = field("Why it came.")
    sender: Account = field("Who caused it.", name="from")
    created_at: datetime = field("When it arrived.")
    problem: str = field("What went wrong, in plain text.")

    @resolved(Message | None)
    @staticmethod
    def message(root: set_aside.SetAsideItem, info: Info) -> Loaded[rows.Message]:
        """Null also where the caller takes no part in its channel."""
        return info.context.load(messages.lookup.visible, root.message_id)
