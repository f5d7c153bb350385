"""Read marks and unread counts. migrations/rules/62_read_marks.sql keeps them."""

from crewline.core.errors import not_found, wrong_state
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


async def mark_seen(db: Db, caller: Caller, channel_id: int, message_ids: list[int]) -> Channel:
    found = await db.row(
        """
        WITH known AS (
            SELECT array_agg(id) AS ids FROM unnest($messages::bigint[]) wanted (id)
            WHERE (SELECT channel_id FROM messages m WHERE m.id = wanted.id) = $channel
                AND takes_part($caller, $channel)
        ), marked AS MATERIALIZED (
            SELECT mark_seen($caller, $channel, ids) AS moved,
                $is_user AND acknowledge_items($caller, $reasons, ARRAY(
                    SELECT item.id FROM unnest(ids) message, LATERAL (
                        SELECT id, state FROM inbox_items
                        WHERE message_id = message AND account_id = $caller OFFSET 0) item
                    WHERE item.state = 'UNREAD')) > 0 AS acknowledged
            FROM known WHERE ids IS NOT NULL)
        SELECT CASE WHEN moved OR acknowledged THEN announce_inboxes(ARRAY[$caller], $caller) END
        FROM marked
        """,
        caller=caller.id,
        is_user=not caller.is_agent,
        channel=channel_id,
        messages=message_ids,
        reasons=_HANDLED_BY_READING,
    )
    if found is None:
        raise not_found("The message")
    return await channels.require(db, caller, channel_id)


async def mark_unread(db: Db, caller: Caller, message_id: int, all_topics: bool) -> Channel:
    found = await db.row(
        """
        SELECT channel_id, position,
            EXISTS (
                SELECT FROM messages later
                WHERE channel_id = m.channel_id AND position >= m.position AND author_id <> $caller
                    AND state <> 'DELETED' AND ($all_topics OR topic_id = m.topic_id)) AS has_effect
        FROM messages m WHERE id = $message AND takes_part($caller, channel_id)
        """,
        caller=caller.id,
        message=message_id,
        all_topics=all_topics,
    )
    if found is None:
        raise not_found("The message")
    if not found["has_effect"]:
        raise wrong_state("Nobody else has written from there on, so nothing can be unread.")
    await db.rows(
        """
        SELECT mark_unread($caller, $channel, $start, $all_topics),
            announce_inboxes(ARRAY[$caller::bigint], $caller)
        """,
        caller=caller.id,
        channel=found["channel_id"],
        all_topics=all_topics,
        start=found["position"],
    )
    return await channels.require(db, caller, found["channel_id"])
