"""The limit on wrong guesses, shared by all servers."""

from collections.abc import Mapping

from crewline.core.errors import rate_limited
from crewline.store.database import Db


async def begin(db: Db, what: str, allowances: Mapping[str, int]) -> list[int]:
    """Counts an attempt against each subject, as a failure until `forgive` is called.

    Counting first is what stops a burst of parallel guesses. Needs a transaction.
    """
    attempt_ids = []
    for subject, allowance in sorted(allowances.items()):
        await db.rows("SELECT pg_advisory_xact_lock(1, hashtext($subject))", subject=subject)
        wait = await db.value(
            """
            SELECT ceil(extract(epoch FROM expires_at - clock()))::integer FROM failed_attempts
            WHERE subject = $subject AND expires_at > clock()
            ORDER BY expires_at DESC OFFSET $allowance - 1 LIMIT 1
            """,
            subject=subject,
            allowance=allowance,
        )
        if wait is not None:
            raise rate_limited(what, wait)
        attempt_ids += await db.column(
            """
            INSERT INTO failed_attempts (subject, expires_at)
            VALUES ($subject, clock() + interval '10 minutes') RETURNING id
            """,
            subject=subject,
        )
    return attempt_ids


async def forgive(db: Db, attempt_ids: list[int]) -> None:
    await db.rows("DELETE FROM failed_attempts WHERE id = ANY ($ids)", ids=attempt_ids)


async def forget_expired(db: Db) -> None:
    await db.rows("DELETE FROM failed_attempts WHERE expires_at <= clock()")
