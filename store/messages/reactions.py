"""Reactions. They change their message, but reach no inbox and make nothing unread."""

from dataclasses import dataclass

from crewline.core.errors import wrong_state
from crewline.core.kinds import MessageState
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.messages import marks, messages
from crewline.store.records import each, reader
from crewline.store.rows import Account, Message, read_account

MOST_EMOJI = 20
MOST_REACTIONS = 500


@dataclass(slots=True)
class Reaction:
    emoji: str
    accounts: list[Account]


_read = reader(Reaction, accounts=each(read_account))


async def set_reaction(db: Db, caller: Caller, message_id: int, emoji: str, on: bool) -> Message:
    message = await messages.lock(db, caller, message_id)
    values = {"message": message_id, "emoji": emoji, "caller": caller.id}
    present = await db.one(
        """
        SELECT count(*) FILTER (WHERE emoji = $emoji AND account_id = $caller) > 0 AS is_on,
            count(DISTINCT emoji) FILTER (WHERE emoji <> $emoji) AS other_emoji
        FROM reactions WHERE message_id = $message
        """,
        **values,
    )
    if on == present["is_on"]:
        return message
    await marks.refuse_if_archived(db, message)
    if on:
        _require_room(message, present["other_emoji"])
        await db.rows(
            "INSERT INTO reactions (message_id, emoji, account_id)"
            " VALUES ($message, $emoji, $caller)",
            **values,
        )
    else:
        await db.rows(
            "DELETE FROM reactions"
            " WHERE message_id = $message AND emoji = $emoji AND account_id = $caller",
            **values,
        )
    await db.rows(
        "UPDATE messages SET reaction_count = reaction_count + $step WHERE id = $message",
        step=1 if on else -1,
        message=message_id,
    )
    return await marks.announce(db, caller, message)


def _require_room(message: Message, other_emoji: int) -> None:
    if message.state == MessageState.DELETED:
        raise wrong_state("The message is deleted, so it takes no reaction.")
    if other_emoji >= MOST_EMOJI:
        raise wrong_state(f"A message holds {MOST_EMOJI} different emoji. Choose one of those.")
    if message.reaction_count >= MOST_REACTIONS:
        raise wrong_state(f"A message holds {MOST_REACTIONS} reactions, and this one is full.")


async def of_messages(db: Db, caller: Caller, message_ids: list[int]) -> dict[int, list[Reaction]]:
    found: dict[int, list[Reaction]] = {one: [] for one in message_ids}
    for record in await db.rows(
        """
        SELECT message_id, emoji, array_agg(profile(account_id) ORDER BY id) AS accounts
        FROM reactions
        WHERE message_id = ANY (ARRAY(
            SELECT id FROM messages WHERE id = ANY ($ids) AND takes_part($caller, channel_id)))
        GROUP BY message_id, emoji
        ORDER BY min(id)
        """,
        ids=message_ids,
        caller=caller.id,
    ):
        found[record["message_id"]].append(_read(record))
    return found
