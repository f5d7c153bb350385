"""Replies to an ask's message. They answer nothing, but both sides must hear of them."""

from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.rows import Message, read_message

_MOST_LISTED = 100


async def of_messages(db: Db, caller: Caller, message_ids: list[int]) -> dict[int, list[Message]]:
    """The latest of each, in the order of publication."""
    records = await db.rows(
        f"""
        SELECT asking.id, ARRAY(
            SELECT reply FROM (
                SELECT reply, r.published
                FROM ask_replies r JOIN message_rows reply ON reply.id = r.reply_id
                WHERE r.message_id = asking.id AND reply.state <> 'DELETED'
                ORDER BY r.published DESC LIMIT {_MOST_LISTED}) latest
            ORDER BY published) AS replies
        FROM messages asking WHERE id = ANY ($ids) AND takes_part($caller, channel_id)
        """,
        ids=message_ids,
        caller=caller.id,
    )
    return {record["id"]: list(map(read_message, record["replies"])) for record in records}


async def newer_than(db: Db, caller: Caller, message_id: int, after_id: int) -> list[int]:
    """The ids of others' replies published after a message, but for those the loop guard holds."""
    return await db.column(
        """
        SELECT reply_id FROM ask_replies r JOIN messages reply ON reply.id = r.reply_id
        WHERE r.message_id = $message AND reply.state <> 'DELETED'
            AND reply.author_id <> $caller AND takes_part($caller, reply.channel_id)
            AND published > coalesce((
                SELECT published FROM ask_replies WHERE message_id = $message AND reply_id = $after
            ), $after)
            AND NOT EXISTS (
                SELECT FROM inbox_items
                WHERE message_id = reply.id AND account_id = $caller AND state = 'HELD')
        """,
        message=message_id,
        after=after_id,
        caller=caller.id,
    )
