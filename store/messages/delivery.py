"""Whom a message reached and whom it did not, for its author."""

from collections.abc import Iterator
from dataclasses import dataclass

from crewline.core.kinds import MissReason, RecipientStatus
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.records import each, reader
from crewline.store.rows import Account, Ask, read_account, read_ask

_MOST_NAMED = 10
# For one handle, and for several.
_WARNINGS: dict[str, tuple[str, str]] = {
    MissReason.UNKNOWN_HANDLE: (
        "{} was not told: you can see no account with that handle.",
        "{} were not told: you can see no accounts with those handles.",
    ),
    MissReason.NOT_A_PARTICIPANT: (
        "{} was not told: that account is not in this channel.",
        "{} were not told: those accounts are not in this channel.",
    ),
    RecipientStatus.HELD: (
        "{} was not told yet: the loop guard holds this until a user posts here or releases it.",
        "{} were not told yet: the loop guard holds this until a user posts here or releases it.",
    ),
    RecipientStatus.PAUSED: (
        "{} is paused, and cannot read this until resumed.",
        "{} are paused, and cannot read this until resumed.",
    ),
    RecipientStatus.OFFLINE: (
        "{} is offline; this waits in its inbox.",
        "{} are offline; this waits in their inboxes.",
    ),
}


@dataclass(slots=True)
class Recipient:
    account: Account
    reason: str
    status: str


@dataclass(slots=True)
class MissedMention:
    handle: str
    reason: str


@dataclass(slots=True)
class Delivery:
    told: list[Recipient]
    missed: list[MissedMention]
    pending_ask: Ask | None

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings())

    def _warnings(self) -> Iterator[str]:
        if self.pending_ask:
            yield f"A reply is not an answer: ask {self.pending_ask.id} is still pending."
        if any(one.handle == "here" for one in self.missed):
            yield "@here tells nobody. To tell all participants, write @everyone."
        causes = [(one.handle, one.reason) for one in self.missed if one.handle != "here"]
        causes += [(one.account.handle, one.status) for one in self.told]
        for cause, (for_one, for_several) in _WARNINGS.items():
            if handles := [handle for handle, its_cause in causes if its_cause == cause]:
                yield (for_one if len(handles) == 1 else for_several).format(_listed(handles))


_read_delivery = reader(
    Delivery,
    told=each(reader(Recipient, account=read_account)),
    missed=each(reader(MissedMention)),
    pending_ask=read_ask,
)


def _listed(handles: list[str]) -> str:
    named = ", ".join(f"@{handle}" for handle in handles[:_MOST_NAMED])
    more = len(handles) - _MOST_NAMED
    return f"{named} and {more:,} more" if more > 0 else named


async def of_messages(db: Db, caller: Caller, message_ids: list[int]) -> dict[int, Delivery]:
    """Only for the caller's own messages. An account hidden from the caller counts as unknown."""
    records = await db.rows(
        """
        SELECT m.id,
            ARRAY(
                SELECT DISTINCT ON (a.handle_key, a.id) (profile(a.id), item.reason, CASE
                    WHEN item.state = 'HELD' THEN 'HELD'
                    WHEN item.state <> 'UNREAD' OR a.kind = 'USER'
                        OR NOT takes_part(a.id, m.channel_id) THEN 'TOLD'
                    WHEN a.paused THEN 'PAUSED'
                    WHEN is_offline((SELECT last_seen_at FROM presences WHERE agent_id = a.id))
                        THEN 'OFFLINE'
                    ELSE 'TOLD' END)::recipient_row
                FROM receipts item JOIN accounts a ON a.id = item.account_id
                WHERE item.message_id = m.id
                ORDER BY a.handle_key, a.id, item.item_id DESC) AS told,
            ARRAY(
                SELECT (missed.handle_key, CASE
                    WHEN (SELECT sees_account($caller, a.id) FROM accounts a
                        WHERE a.handle_key = missed.handle_key AND a.retired_at IS NULL)
                    THEN 'NOT_A_PARTICIPANT' ELSE 'UNKNOWN_HANDLE' END)::missed_mention_row
                FROM missed_mentions missed WHERE missed.message_id = m.id
                ORDER BY missed.handle_key) AS missed,
            (
                SELECT ask FROM ask_rows ask
                WHERE ask.message_id = m.reply_to_id AND ask.state = 'PENDING'
                    AND (ask.author).id <> $caller
                ORDER BY ask.id LIMIT 1) AS pending_ask
        FROM messages m
        WHERE m.id = ANY ($ids) AND m.author_id = $caller AND takes_part($caller, m.channel_id)
        """,
        ids=message_ids,
        caller=caller.id,
    )
    return {record["id"]: _read_delivery(record) for record in records}
