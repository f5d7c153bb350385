"""Read marks and unread counts."""

from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.messages import messages
from crewline.store.rows import Channel

COUNTED_AT_MOST = 100


async def counts(db: Db, caller: Caller, ids: list[int], column: str) -> dict[int, int]:
    """`column` says what the ids are: `channel_id` or `topic_id`."""
    return await db.mapping(
        f"""
        SELECT wanted.id, (SELECT count(*) FROM (
            SELECT FROM unread_messages WHERE account_id = $caller AND {column} = wanted.id
            LIMIT {COUNTED_AT_MOST}) counted)
        FROM unnest($ids::bigint[]) wanted (id)
        """,
        caller=caller.id,
        ids=ids,
    )


async def mark_read(db: Db, caller: Caller, message_id: int, all_topics: bool) -> Channel:
    message = await messages.lock(db, caller, message_id)
    await db.rows(
        """
        WITH marked AS (
            INSERT INTO read_marks AS mark (account_id, topic_id, position)
            SELECT $caller, id, least(last_position, $position) FROM topics
            WHERE channel_id = $channel AND ($all_topics OR id = $topic)
            ON CONFLICT (account_id, topic_id) DO UPDATE SET position = excluded.position
            WHERE mark.position < excluded.position
            RETURNING true
        ), acknowledged AS (
            UPDATE inbox_items item SET state = 'ACKNOWLEDGED', acknowledged_at = clock()
            WHERE $is_user AND account_id = $caller AND state = 'UNREAD' AND reason <> 'ASK'
                AND channel_id = $channel
                AND (SELECT position <= $position AND ($all_topics OR topic_id = $topic)
                    FROM messages WHERE id = item.message_id)
            RETURNING true)
        SELECT announce_inboxes(ARRAY[$caller], $caller)
        WHERE EXISTS (TABLE marked) OR EXISTS (TABLE acknowledged)
        """,
        caller=caller.id,
        is_user=not caller.is_agent,
        channel=message.channel_id,
        topic=message.topic.id,
        position=message.position,
        all_topics=all_topics,
    )
    return await channels.require(db, caller, message.channel_id)
