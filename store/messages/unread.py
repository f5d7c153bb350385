"""Read marks and unread counts. migrations/rules/62_read_marks.sql keeps them."""

from crewline.core.errors import not_found
from crewline.core.kinds import InboxReason
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.rows import Channel

COUNTED_AT_MOST = 100

_COUNTS = {
    "channel_id": f"count_unread($caller, wanted.id, {COUNTED_AT_MOST})",
    "topic_id": f"""(SELECT count(*) FROM (
        SELECT FROM unread_messages WHERE account_id = $caller AND topic_id = wanted.id
        LIMIT {COUNTED_AT_MOST}) counted)""",
}
_HANDLED_BY_READING = [reason for reason in InboxReason if reason != InboxReason.ASK]


async def counts(db: Db, caller: Caller, ids: list[int], column: str) -> dict[int, int]:
    """`column` says what the ids are: `channel_id` or `topic_id`."""
    return await db.mapping(
        f"SELECT wanted.id, {_COUNTS[column]} FROM unnest($ids::bigint[]) wanted (id)",
        caller=caller.id,
        ids=ids,
    )


async def mark_read(db: Db, caller: Caller, message_id: int, all_topics: bool) -> Channel:
    channel_id = await db.value(
        """
        WITH marked AS MATERIALIZED (
            SELECT channel_id,
                CASE WHEN $all_topics THEN mark_channel($caller, channel_id, position)
                    ELSE mark_topic($caller, channel_id, topic_id, position) END AS moved,
                $is_user AND acknowledge_read($caller, $reasons, channel_id,
                    CASE WHEN NOT $all_topics THEN topic_id END, position) AS acknowledged
            FROM messages WHERE id = $message AND takes_part($caller, channel_id))
        SELECT channel_id,
            CASE WHEN moved OR acknowledged THEN announce_inboxes(ARRAY[$caller], $caller) END
        FROM marked
        """,
        caller=caller.id,
        is_user=not caller.is_agent,
        message=message_id,
        all_topics=all_topics,
        reasons=_HANDLED_BY_READING,
    )
    if channel_id is None:
        raise not_found("The message")
    return await channels.require(db, caller, channel_id)
