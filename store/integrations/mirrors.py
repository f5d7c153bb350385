"""Where each mirrored ask's comment stands."""

from dataclasses import dataclass
from uuid import UUID

from crewline.core.kinds import MirrorState
from crewline.store.database import Db
from crewline.store.records import reader
from crewline.store.rows import Ask, read_ask

# A forge may still act on a request that its sender has given up.
SETTLING_SECONDS = 60


@dataclass(slots=True)
class Mirror:
    ask: Ask
    deleted: bool
    has_context: bool  # text or files in its message, which are never published
    number: int
    marker: UUID
    comment_id: int | None
    maybe_posted: bool
    settling: bool  # the last posting may yet show up


async def find(db: Db, ask_id: int) -> Mirror | None:
    record = await db.row(
        f"""
        SELECT ask, m.state = 'DELETED' AS deleted,
            coalesce(m.layout @? '$[*] ? (!exists(@.ask))', false) AS has_context,
            number, marker, comment_id, posting_at IS NOT NULL AS maybe_posted,
            coalesce(posting_at > clock() - interval '{SETTLING_SECONDS} seconds', false)
                AS settling
        FROM ask_mirrors mirror
        JOIN ask_rows ask ON ask.id = mirror.ask_id JOIN messages m ON m.id = ask.message_id
        WHERE mirror.ask_id = $ask
        """,
        ask=ask_id,
    )
    return None if record is None else reader(Mirror, ask=read_ask)(record)


async def begin_posting(db: Db, mirror: Mirror) -> bool:
    """False if it is no longer wanted, or another worker has posted or begun to, since `find`."""
    begun = await db.value(
        f"""
        UPDATE ask_mirrors SET posting_at = clock()
        WHERE ask_id = $ask AND comment_id IS NULL AND (posting_at IS NULL
            OR $looked AND posting_at <= clock() - interval '{SETTLING_SECONDS} seconds')
            AND link_id IN (SELECT id FROM linked_repositories WHERE mirror_asks)
            AND (SELECT state FROM messages WHERE id = $message) <> 'DELETED'
        RETURNING true
        """,
        ask=mirror.ask.id,
        message=mirror.ask.message_id,
        looked=mirror.maybe_posted,
    )
    return bool(begun)


async def note_refusal(db: Db, ask_id: int) -> None:
    """The forge said that it made no comment."""
    await db.rows("UPDATE ask_mirrors SET posting_at = NULL WHERE ask_id = $ask", ask=ask_id)


async def record(db: Db, ask_id: int, comment_id: int, url: str | None) -> None:
    await _set_state(db, ask_id, MirrorState.DONE, url)
    await db.rows(
        "UPDATE ask_mirrors SET comment_id = $comment WHERE ask_id = $ask",
        ask=ask_id,
        comment=comment_id,
    )


async def call_off(db: Db, ask_id: int) -> None:
    """For an ask that was never posted and is not to be."""
    await _set_state(db, ask_id, MirrorState.NONE, None)
    await db.rows("DELETE FROM ask_mirrors WHERE ask_id = $ask", ask=ask_id)


async def _set_state(db: Db, ask_id: int, state: MirrorState, url: str | None) -> None:
    await db.rows("SELECT set_mirror_state($ask, $state, $url)", ask=ask_id, state=state, url=url)
