"""What became of a message, as its author sees it."""

from datetime import datetime

from crewline.core.kinds import InboxReason, MissReason, ReceiptState, RecipientStatus
from crewline.schema.accounts.accounts import Account
from crewline.schema.declare import field, output
from crewline.schema.messages.asks import Ask


@output()
class Receipt:
    """One inbox item that a message caused."""

    account: Account = field("Who was told.")
    reason: InboxReason = field("Why.")
    state: ReceiptState = field("What has become of the item.")
    acknowledged_at: datetime | None = field("When it was acknowledged.")


@output()
class Recipient:
    """An account for which a message made an inbox item."""

    account: Account = field("Whose item it is.")
    reason: InboxReason = field("Why it got one.")
    status: RecipientStatus = field("Whether anything keeps it from reading the item now.")


@output()
class MissedMention:
    """A mention that told nobody."""

    handle: str = field("In lower case, without the @.")
    reason: MissReason = field("Why.")


@output()
class Delivery:
    """Whom a message reached, and whom it did not."""

    told: list[Recipient] = field("By handle. Empty while it streams.", metadata={"size": 5})
    missed: list[MissedMention] = field("By handle.", metadata={"size": 1})
    pending_ask: Ask | None = field("The ask that it replies to, and leaves unanswered.")
    warnings: list[str] = field("One sentence for each cause that kept it from simply arriving.")
