"""The limit on wrong guesses, shared by all servers."""

from collections.abc import Mapping

from crewline.core.errors import rate_limited
from crewline.store.database import Db


async def begin(db: Db, what: str, allowances: Mapping[str, int]) -> list[int]:
    """Counts an attempt against each subject, as a failure until `forgive` is called.

    Counting first is what stops a burst of parallel guesses. Needs a transaction.
    """
    subjects = sorted(allowances)
    # Asked before the locks too, so that a flood is turned away without queueing for them.
    await _require_room(db, what, allowances)
    await db.rows(
        "SELECT pg_advisory_xact_lock(1, hashtext(subject)) FROM unnest($subjects::text[]) subject",
        subjects=subjects,
    )
    await _require_room(db, what, allowances)
    return await db.column(
        """
        INSERT INTO failed_attempts (subject, expires_at)
        SELECT unnest($subjects::text[]), clock() + interval '10 minutes' RETURNING id
        """,
        subjects=subjects,
    )


async def _require_room(db: Db, what: str, allowances: Mapping[str, int]) -> None:
    wait = await db.value(
        """
        SELECT ceil(extract(epoch FROM max(last_allowed.expires_at) - clock()))::integer
        FROM unnest($subjects::text[], $allowances::integer[]) given (subject, allowance), LATERAL (
            SELECT expires_at FROM failed_attempts
            WHERE subject = given.subject AND expires_at > clock()
            ORDER BY expires_at DESC OFFSET given.allowance - 1 LIMIT 1
        ) last_allowed
        """,
        subjects=list(allowances),
        allowances=list(allowances.values()),
    )
    if wait is not None:
        raise rate_limited(what, wait)


async def forgive(db: Db, attempt_ids: list[int]) -> None:
    await db.rows("DELETE FROM failed_attempts WHERE id = ANY ($ids)", ids=attempt_ids)


async def forget_expired(db: Db) -> None:
    await db.rows("DELETE FROM failed_attempts WHERE expires_at <= clock()")
