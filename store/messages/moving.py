"""Moving messages to another topic. migrations/rules/90_moving.sql keeps counts and read marks."""

from dataclasses import dataclass

from crewline.core.errors import wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.names import fold
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import topics
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.messages import messages
from crewline.store.rows import Topic

MOST_MOVED = 1_000  # each is an event for every participant


@dataclass(slots=True)
class Move:
    topic: Topic
    count: int


async def move(db: Db, caller: Caller, message_id: int, name: str, and_later: bool) -> Move:
    message = await messages.lock(db, caller, message_id)
    source, channel_id = message.topic, message.channel_id
    if fold(source.name) == fold(name):
        return Move(source, 0)
    values = {"channel": channel_id, "source": source.id, "first": message.position}
    positions = await db.column(
        """
        SELECT position FROM messages WHERE topic_id = $source AND position >= $first
        ORDER BY topic_id, position LIMIT $most
        """,
        most=MOST_MOVED + 1 if and_later else 1,
        **values,
    )
    if len(positions) > MOST_MOVED:
        raise wrong_state(
            f"At most {MOST_MOVED:,} messages move at once. Start from a later one, "
            "or rename or merge the whole topic."
        )
    target_id = await db.value(
        """
        INSERT INTO topics (channel_id, name, name_key) VALUES ($channel, $name, $key)
        ON CONFLICT (channel_id, name_key) DO UPDATE SET archived = false RETURNING id
        """,
        name=name,
        key=fold(name),
        **values,
    )
    moved = await db.value(
        "SELECT move_messages($channel, $source, $target, $first, $last, $caller)",
        target=target_id,
        last=positions[-1],
        caller=caller.id,
        **values,
    )
    await emit(db, EventKind.MESSAGE_UPDATED, moved, scope_id=channel_id, actor_id=caller.id)
    await emit(
        db, EventKind.TOPIC_CHANGED, [source.id, target_id], scope_id=channel_id, actor_id=caller.id
    )
    await wallets.charge(db, caller)
    return Move(await topics.reload(db, target_id), len(moved))
