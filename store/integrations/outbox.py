"""The worker's side of the outbox. migrations/rules/95_outbox.sql fills it.

A worker leases a destination and does its jobs one by one, holding no connection while it calls
out. So each remote gets its requests in turn, and a dead one keeps only its own work waiting.
"""

from dataclasses import dataclass, field
from uuid import UUID

from crewline.core import sealing
from crewline.core.kinds import DeliveryKind
from crewline.store.database import Db

LONGEST_JOB_SECONDS = 90
# Longer than any job, so that a lease runs out only when its worker is gone.
_LEASE = "clock() + interval '120 seconds'"
_RECURRING = (DeliveryKind.REF, DeliveryKind.REPOSITORY)
_BACK_OFF_SECONDS = (5, 30, 120, 600, 1800, 3600)
_PATIENCE = "interval '1 day'"
_LATE = "interval '2 minutes'"  # for an alert, and longer than a receiver takes to restart


@dataclass(slots=True)
class Lease:
    destination_id: int
    token: UUID


@dataclass(slots=True)
class Job:
    id: int
    destination_id: int
    kind: str
    subject_id: int
    version: int
    attempts: int
    is_push: bool
    sealed: bytes = field(repr=False)


class Failure(Exception):
    """An attempt failed. Its text is shown to the destination's managers, so it holds no secret.

    `lasting` means that trying again will not help until someone acts.
    """

    def __init__(self, error: str, *, lasting: bool = False, status: int | None = None) -> None:
        super().__init__(error)
        self.lasting = lasting
        self.status = status


async def has_due(db: Db) -> bool:
    return bool(await db.value("SELECT true FROM outbox WHERE due_at <= clock() LIMIT 1"))


async def lease_due(db: Db, most: int, busy: list[int]) -> list[Lease]:
    """Work that is sealed under another key is left for a server that has it."""
    records = await db.rows(
        f"""
        UPDATE destinations SET lease = gen_random_uuid(), leased_until = {_LEASE}
        WHERE id = ANY (ARRAY(
            SELECT id FROM destinations
            WHERE id = ANY (ARRAY(
                    SELECT DISTINCT destination_id FROM outbox WHERE due_at <= clock()))
                AND id <> ALL ($busy) AND key_id = $key
                AND greatest(leased_until, resting_until) <= clock()
            ORDER BY leased_until LIMIT $most FOR NO KEY UPDATE SKIP LOCKED))
        RETURNING id AS destination_id, lease AS token
        """,
        most=most,
        busy=busy,
        key=sealing.key_id(db.settings),
    )
    return [Lease(**record) for record in records]


async def next_job(db: Db, lease: Lease) -> Job | None:
    """Renews the lease. Refs come last, since nobody waits for them."""
    record = await db.row(
        f"""
        UPDATE destinations d SET leased_until = {_LEASE}
        FROM (
            SELECT * FROM outbox WHERE destination_id = $destination AND due_at <= clock()
            ORDER BY kind = 'REF', due_at, subject_id LIMIT 1) job
        WHERE d.id = $destination AND d.lease = $token AND d.key_id = $key
            AND d.resting_until <= clock()
        RETURNING job.id, job.destination_id, job.kind, job.subject_id, job.version, job.attempts,
            d.sealed, EXISTS (SELECT FROM push_subscriptions WHERE id = d.id) AS is_push
        """,
        destination=lease.destination_id,
        token=lease.token,
        key=sealing.key_id(db.settings),
    )
    return None if record is None else Job(**record)


async def release(db: Db, leases: list[Lease]) -> None:
    await db.rows(
        """
        UPDATE destinations SET lease = NULL, leased_until = clock()
        WHERE id = ANY ($destinations) AND lease = ANY ($tokens)
        """,
        destinations=[lease.destination_id for lease in leases],
        tokens=[lease.token for lease in leases],
    )


async def finish(db: Db, job: Job, again_in: float | None, served: bool, rest: float) -> None:
    """A job that was queued again meanwhile stays due. `served`: the remote accepted a request."""
    await _note(db, job, served, rest)
    if served:  # a test that failed has nothing left to say
        await db.rows(
            """
            DELETE FROM outbox
            WHERE destination_id = $destination AND kind = 'TEST' AND due_at IS NULL
            """,
            destination=job.destination_id,
        )
    if again_in is None:
        change = "DELETE FROM outbox WHERE id = $id AND (version = $version OR kind = 'ITEM')"
    else:
        change = """
            UPDATE outbox SET due_at = clock() + make_interval(secs => $again_in), attempts = 0,
                error = NULL
            WHERE id = $id AND version = $version
        """
    await db.rows(change, id=job.id, version=job.version, again_in=again_in)


async def fail(db: Db, job: Job, failure: Failure, rest: float) -> None:
    """Backs off, or gives up. What recurs is never given up."""
    if job.kind == DeliveryKind.MIRROR:
        await db.rows("SELECT FROM asks WHERE id = $ask FOR NO KEY UPDATE", ask=job.subject_id)
    await _note(db, job, False, max(rest, 0 if failure.lasting else _BACK_OFF_SECONDS[0]))
    if job.kind == DeliveryKind.ITEM:
        await _tell_of_late_alert(db, job, failure)
    step = -1 if failure.lasting else min(job.attempts, len(_BACK_OFF_SECONDS) - 1)
    values = {"id": job.id, "destination": job.destination_id, "error": str(failure)}
    given_up = await db.value(
        f"""
        UPDATE outbox SET attempts = attempts + 1, error = $error, failed_at = clock(),
            due_at = CASE WHEN $recurs OR NOT ($lasting OR queued_at <= clock() - {_PATIENCE})
                THEN clock() + make_interval(secs => $delay) END
        WHERE id = $id AND version = $version
        RETURNING due_at IS NULL
        """,
        version=job.version,
        recurs=job.kind in _RECURRING,
        lasting=failure.lasting,
        delay=_BACK_OFF_SECONDS[step],
        **values,
    )
    if given_up and job.kind == DeliveryKind.MIRROR:
        await db.rows("SELECT set_mirror_state($ask, 'FAILED')", ask=job.subject_id)
    elif given_up and not failure.lasting:
        # A dead receiver's backlog could grow faster than its time-outs work it off.
        await db.rows(
            f"""
            UPDATE outbox SET error = $error, failed_at = clock(), due_at = NULL
            WHERE destination_id = $destination AND kind = 'ITEM' AND due_at IS NOT NULL
                AND queued_at <= clock() - {_PATIENCE}
            """,
            **values,
        )


async def _tell_of_late_alert(db: Db, job: Job, failure: Failure) -> None:
    """She would only hear nothing. Told once an outage, since the notice is an alert too.

    Runs before the failure is recorded: an earlier one that was as late has told her already.
    """
    await db.rows(
        f"""
        SELECT give_notice(w.account_id, w.account_id, sentence)
        FROM outbox job JOIN webhooks w ON w.id = job.destination_id
            JOIN destinations d ON d.id = w.id,
            format('Alerts are not reaching %s. %s See Settings, Integrations.',
                w.origin, $error::text) sentence
        WHERE job.id = $id AND w.format <> 'STANDARD'
            AND ($lasting OR job.queued_at <= clock() - {_LATE})
            AND NOT EXISTS (
                SELECT FROM outbox
                WHERE destination_id = w.id AND kind = 'ITEM' AND error IS NOT NULL
                    AND (due_at IS NULL OR queued_at <= failed_at - {_LATE})
                    AND (id = $id OR failed_at >= coalesce(d.last_success_at, '-infinity')))
            AND NOT EXISTS (
                SELECT FROM inbox_items
                WHERE account_id = w.account_id AND state = 'UNREAD' AND notice = sentence)
        """,
        id=job.id,
        lasting=failure.lasting,
        error=str(failure),
    )


async def forget_old_failures(db: Db) -> None:
    """A comment that may be on the forge and out of date stays a failure until it is mended."""
    await db.rows(
        """
        DELETE FROM outbox
        WHERE due_at IS NULL AND failed_at <= clock() - interval '30 days' AND NOT EXISTS (
            SELECT FROM ask_mirrors WHERE ask_id = subject_id AND posting_at IS NOT NULL)
        """
    )


async def _note(db: Db, job: Job, served: bool, rest: float) -> None:
    """What the remote said to a token that has since been replaced does not count."""
    await db.rows(
        """
        UPDATE destinations SET resting_until = clock() + make_interval(secs => $rest),
            last_success_at = CASE WHEN $served THEN clock() ELSE last_success_at END
        WHERE id = $destination AND sealed = $sealed
        """,
        destination=job.destination_id,
        sealed=job.sealed,
        served=served,
        rest=rest,
    )
