"""Topics, which posting makes on first use."""

from crewline.core.errors import taken
from crewline.core.event_kinds import EventKind
from crewline.core.names import fold
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.lookups import FOR_PARTICIPANTS, Lookup
from crewline.store.paging import Listing
from crewline.store.rows import Topic, read_topic

lookup = Lookup("topic_rows", read_topic, visible_if=FOR_PARTICIPANTS)


def listing(channel_id: int, include_archived: bool) -> Listing[Topic]:
    found = Listing(
        "topics",
        "t.id, t.channel_id, t.name, t.archived",
        "topics t WHERE t.channel_id = $channel AND takes_part($caller, $channel)",
        {"t.last_position": int},
        read_topic,
        {"channel": channel_id},
        descending=True,
    )
    if not include_archived:
        found.where("NOT t.archived")
    return found


async def update(
    db: Db, caller: Caller, topic_id: int, name: str | None, archived: bool | None
) -> Topic:
    values = {"topic": topic_id, "caller": caller.id, "name": name, "key": name and fold(name)}
    channel_id = await db.value(
        """
        SELECT lock_channel(
            $caller, (SELECT channel_id FROM topics WHERE id = $topic), 'The topic')
        """,
        **values,
    )
    clash = "SELECT id <> $topic FROM topics WHERE channel_id = $channel AND name_key = $key"
    if await db.value(clash, channel=channel_id, **values):
        raise taken(f"The channel already has a topic named {name!r}. Choose another name.")
    changed = await db.rows(
        """
        UPDATE topics SET name = coalesce($name, name), name_key = coalesce($key, name_key),
            archived = coalesce($archived, archived)
        WHERE id = $topic AND (name <> $name OR archived <> $archived)
        RETURNING id
        """,
        archived=archived,
        **values,
    )
    if changed:
        await emit(db, EventKind.TOPIC_CHANGED, [topic_id], scope_id=channel_id, actor_id=caller.id)
        await wallets.charge(db, caller)
    return (await lookup.unchecked(db, [topic_id]))[topic_id]
