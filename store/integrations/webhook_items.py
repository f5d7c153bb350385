"""What a webhook or a browser is told, read at sending with its account's access as it is then."""

from dataclasses import dataclass, field

from crewline.core.boards import Halt
from crewline.core.kinds import AskState, InboxReason, MessageState
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.fleet import boards
from crewline.store.messages import ask_replies, inbox, messages
from crewline.store.messages.asks import find as find_ask
from crewline.store.messages.inbox import InboxItem
from crewline.store.paging import Window, fetch_page
from crewline.store.rows import Ask, Channel, FileBlock, Message

# Many receivers refuse a body of over 100 kB.
MOST_FILE_CHARACTERS = 20_000
_OUTLIVE_DELETION = (InboxReason.ANSWER, InboxReason.LOOP_GUARD)


@dataclass(slots=True)
class WebhookItem:
    item: InboxItem
    channel: Channel | None = None
    message: Message | None = None
    ask: Ask | None = None
    halt: Halt | None = None
    file_starts: dict[int, str] = field(default_factory=dict)  # by ordinal
    replied_to: Message | None = None  # by the message of an ASK item
    has_replies: bool = False  # to that message


async def recipient(db: Db, webhook_id: int) -> tuple[Caller, str] | None:
    """The webhook's account, and its format."""
    record = await db.row(
        """
        SELECT a.id, a.handle, a.kind, a.owner_id, a.paused, w.format
        FROM webhooks w JOIN accounts a ON a.id = w.account_id WHERE w.id = $id
        """,
        id=webhook_id,
    )
    if record is None:
        return None
    account = dict(record)
    format = account.pop("format")
    return Caller(**account), format


async def read(db: Db, account: Caller, item_id: int) -> WebhookItem | None:
    """None unless the account's inbox still shows the item."""
    only = inbox.listing(None)
    only.where("item.id = $item", item=item_id)
    async with db.transaction(snapshot=True):
        shown = (await fetch_page(db, account, only, Window(1))).nodes
        return await _filled_in(db, account, shown[0]) if shown else None


async def _filled_in(db: Db, account: Caller, item: InboxItem) -> WebhookItem | None:
    if item.notice and item.message_id is None:
        return WebhookItem(item)
    if item.message_id is None:
        halt = (await boards.lookup.unchecked(db, [item.sender.id]))[item.sender.id].halt
        return WebhookItem(item, halt=halt) if halt else None
    message = await messages.reload(db, item.message_id)
    ask = await find_ask(db, account, item.ask_id) if item.ask_id else None
    if message.state == MessageState.DELETED and item.reason not in _OUTLIVE_DELETION:
        return None
    if ask and item.reason == InboxReason.ASK and ask.state != AskState.PENDING:
        return None
    channel = (await channels.lookup.unchecked(db, [message.channel_id]))[message.channel_id]
    told = WebhookItem(item, channel, message, ask)
    told.file_starts = await _file_starts(db, account, message)
    if ask and item.reason == InboxReason.ASK:
        told.has_replies = any((await ask_replies.of_messages(db, account, [message.id])).values())
    if item.reason == InboxReason.ASK and message.reply_to_id:
        replied_to = await messages.lookup.visible(db, account, [message.reply_to_id])
        told.replied_to = replied_to.get(message.reply_to_id)
    return told


async def _file_starts(db: Db, account: Caller, message: Message) -> dict[int, str]:
    files = [(message.id, one.ordinal) for one in message.blocks if isinstance(one, FileBlock)]
    if not files:
        return {}
    starts = await messages.file_contents(db, account, files, 0, MOST_FILE_CHARACTERS)
    return {ordinal: start for (_, ordinal), start in starts.items()}
