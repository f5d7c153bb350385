"""What all destinations share: sealed secrets, a status, and retrying."""

from dataclasses import dataclass, field
from datetime import datetime

from crewline.core import sealing
from crewline.core.errors import not_found
from crewline.core.kinds import DeliveryHealth, DeliveryKind
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.records import each, reader

FAILURES_SHOWN = 20
MANAGED_BY_CALLER = (
    "IN (SELECT destination_id FROM destination_managers WHERE account_id = $caller)"
)


@dataclass(slots=True)
class DeliveryFailure:
    kind: str
    ref: str | None
    item_id: int | None
    error: str
    attempts: int
    failed_at: datetime
    next_attempt_at: datetime | None


@dataclass(slots=True)
class DeliveryStatus:
    has_key: bool
    last_success_at: datetime | None
    waiting_count: int
    failure_count: int
    failures: list[DeliveryFailure] = field(default_factory=list)

    @property
    def health(self) -> DeliveryHealth:
        if not self.has_key:
            return DeliveryHealth.WRONG_KEY
        if self.problem:
            return DeliveryHealth.FAILING
        return DeliveryHealth.WORKING if self.last_success_at else DeliveryHealth.UNTRIED

    @property
    def problem(self) -> str | None:
        if not self.has_key:
            return sealing.WRONG_KEY
        return next((one.error for one in self.failures if not self._has_worked_since(one)), None)

    def _has_worked_since(self, failure: DeliveryFailure) -> bool:
        """A forge may take one kind of request and refuse another, so there a success says less."""
        is_sent = failure.kind in (DeliveryKind.ITEM, DeliveryKind.TEST)
        return is_sent and (self.last_success_at or failure.failed_at) > failure.failed_at


async def store_secrets(db: Db, destination_id: int | None, **secrets: str) -> int:
    """Without an id, makes a new destination."""
    stored = await db.value(
        """
        INSERT INTO destinations (id, sealed, key_id, created_at)
        VALUES (coalesce($id, nextval('ids')), $sealed, $key, clock())
        ON CONFLICT (id) DO UPDATE SET sealed = $sealed, key_id = $key, last_success_at = NULL
        RETURNING id
        """,
        id=destination_id,
        sealed=sealing.seal(db.settings, **secrets),
        key=sealing.key_id(db.settings),
    )
    return int(stored)


async def statuses(db: Db, caller: Caller, ids: list[int]) -> dict[int, DeliveryStatus]:
    """Only of those that the caller keeps."""
    records = await db.rows(
        f"""
        SELECT d.id, d.key_id = $key AS has_key, d.last_success_at,
            (SELECT count(*) FROM outbox WHERE destination_id = d.id AND due_at IS NOT NULL
                AND kind NOT IN ('REF', 'REPOSITORY', 'SIGN_IN_EXPIRY')) AS waiting_count,
            (SELECT count(*) FROM outbox WHERE destination_id = d.id AND error IS NOT NULL)
                AS failure_count,
            ARRAY(
                SELECT (job.kind,
                    (SELECT repository FROM linked_repositories WHERE id = d.id) || '#' ||
                        CASE job.kind WHEN 'REF' THEN job.subject_id WHEN 'MIRROR'
                            THEN (SELECT number FROM ask_mirrors WHERE ask_id = job.subject_id) END,
                    CASE job.kind WHEN 'ITEM' THEN job.subject_id END,
                    job.error, job.attempts, job.failed_at,
                    CASE WHEN job.due_at IS NOT NULL THEN greatest(job.due_at, d.resting_until) END
                )::delivery_failure_row
                FROM outbox job WHERE job.destination_id = d.id AND job.error IS NOT NULL
                ORDER BY job.failed_at DESC LIMIT {FAILURES_SHOWN}) AS failures
        FROM destinations d WHERE d.id = ANY ($ids) AND d.id {MANAGED_BY_CALLER}
        """,
        ids=ids,
        caller=caller.id,
        key=sealing.key_id(db.settings),
    )
    read = reader(DeliveryStatus, failures=each(reader(DeliveryFailure)))
    return {record["id"]: read(record) for record in records}


async def retry(db: Db, caller: Caller, destination_id: int) -> int:
    kept = f"SELECT true WHERE $id::bigint {MANAGED_BY_CALLER}"
    if not await db.value(kept, id=destination_id, caller=caller.id):
        raise not_found("The webhook or linked repository")
    if retried := await start_afresh(db, destination_id):
        await wallets.charge(db, caller)
    return retried


async def start_afresh(db: Db, destination_id: int) -> int:
    """Makes all of its work due now, and returns how much of that had failed."""
    await db.rows(
        """
        SELECT set_mirror_state(subject_id, 'PENDING') FROM outbox
        WHERE destination_id = $id AND kind = 'MIRROR' AND due_at IS NULL ORDER BY subject_id
        """,
        id=destination_id,
    )
    await db.rows(
        "UPDATE destinations SET resting_until = '-infinity' WHERE id = $id", id=destination_id
    )
    failed = await db.value(
        """
        WITH renewed AS (
            UPDATE outbox SET version = version + 1, queued_at = clock(), due_at = clock(),
                attempts = 0, error = NULL
            WHERE destination_id = $id AND (error IS NOT NULL OR kind IN ('REF', 'REPOSITORY')))
        SELECT count(*) FROM outbox WHERE destination_id = $id AND error IS NOT NULL
        """,
        id=destination_id,
    )
    return int(failed)


async def count_under_other_keys(db: Db) -> int:
    sql = "SELECT count(*) FROM destinations WHERE key_id <> $key"
    return int(await db.value(sql, key=sealing.key_id(db.settings)))
