"""Topics, which posting makes on first use."""

from crewline.core.errors import taken, wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.names import fold
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.lookups import FOR_PARTICIPANTS, Lookup
from crewline.store.paging import Listing
from crewline.store.rows import Topic, read_topic

MOST_MERGED = 5_000  # each message is indexed again, while the channel's posts wait

lookup = Lookup("topic_rows", read_topic, visible_if=FOR_PARTICIPANTS)


async def find(db: Db, caller: Caller, topic_id: int) -> Topic | None:
    return (await lookup.visible(db, caller, [topic_id])).get(topic_id)


async def reload(db: Db, topic_id: int) -> Topic:
    return (await lookup.unchecked(db, [topic_id]))[topic_id]


async def merged_into(db: Db, caller: Caller, topic_ids: list[int]) -> dict[int, Topic]:
    records = await db.rows(
        """
        SELECT merged.id, target FROM topics merged
        JOIN topic_rows target ON target.id = merged.merged_into_id
        WHERE merged.id = ANY ($ids) AND takes_part($caller, merged.channel_id)
        """,
        ids=topic_ids,
        caller=caller.id,
    )
    return {record["id"]: read_topic(record["target"]) for record in records}


def listing(channel_id: int, archived: bool | None, name: str | None) -> Listing[Topic]:
    """`archived` is None for both kinds."""
    found = Listing(
        "topics",
        "t.id, t.channel_id, t.name, t.archived",
        """topics t WHERE t.channel_id = $channel AND t.merged_into_id IS NULL
            AND takes_part($caller, $channel)""",
        # A topic that moves have emptied has no position, and comes last.
        {"coalesce(nullif(t.last_position, 0), -t.id)": int},
        read_topic,
        {"channel": channel_id, "key": name and fold(name)},
        descending=True,
    )
    if archived is not None:
        found.where("t.archived" if archived else "NOT t.archived")
    if name is not None:
        found.where("t.name_key = $key")
    return found


async def update(
    db: Db, caller: Caller, topic_id: int, name: str | None, archived: bool | None, merge: bool
) -> Topic:
    channel_id = await db.value(
        """
        SELECT lock_channel(
            $caller, (SELECT channel_id FROM topics WHERE id = $topic), 'The topic')
        """,
        caller=caller.id,
        topic=topic_id,
    )
    key = name and fold(name)
    namesake_id = await db.value(
        "SELECT id FROM topics WHERE channel_id = $channel AND name_key = $key",
        channel=channel_id,
        key=key,
    )
    if successor := (await merged_into(db, caller, [topic_id])).get(topic_id):
        if merge and successor.id == namesake_id:  # a repeat
            return successor
        raise wrong_state(f"The topic was merged into {successor.name!r}. Change that one.")
    merging = namesake_id not in (None, topic_id)
    if merging:
        if not merge:
            raise taken(
                f"The channel already has a topic named {name!r}. "
                "Choose another name, or merge the two."
            )
        await _merge(db, caller, channel_id, topic_id, namesake_id)
        topic_id, name = namesake_id, None
    changed = await db.rows(
        """
        UPDATE topics SET name = coalesce($name, name), name_key = coalesce($key, name_key),
            archived = coalesce($archived, archived)
        WHERE id = $topic AND (name <> $name OR archived <> $archived)
        RETURNING id
        """,
        topic=topic_id,
        name=name,
        key=key,
        archived=archived,
    )
    if changed or merging:
        await emit(db, EventKind.TOPIC_CHANGED, [topic_id], scope_id=channel_id, actor_id=caller.id)
        await wallets.charge(db, caller)
    return await reload(db, topic_id)


async def _merge(db: Db, caller: Caller, channel_id: int, source_id: int, target_id: int) -> None:
    count = await db.value("SELECT message_count FROM topics WHERE id = $topic", topic=source_id)
    if count > MOST_MERGED:
        raise wrong_state(
            f"The topic has {count:,} messages, and at most {MOST_MERGED:,} can be merged into "
            "another. Merge the smaller topic into the larger, or move its later messages first."
        )
    await db.rows(
        "SELECT merge_topics($channel, $source, $target, $caller)",
        channel=channel_id,
        source=source_id,
        target=target_id,
        caller=caller.id,
    )
