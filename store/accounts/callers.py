"""Who is calling: found from a credential, and never from a request's arguments."""

import hashlib
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from crewline.core.errors import denied
from crewline.core.kinds import AccountKind
from crewline.core.names import BOOTSTRAP_ADMIN
from crewline.store.database import Db
from crewline.store.records import reader


@dataclass(slots=True)
class Caller:
    id: int
    handle: str
    kind: str
    owner_id: int  # a user's own id
    paused: bool
    credential_id: int | None = None  # None on the local socket
    last_seen_due: bool = False

    @property
    def is_agent(self) -> bool:
        return self.kind == AccountKind.AGENT

    @property
    def is_bootstrap_admin(self) -> bool:
        return self.handle == BOOTSTRAP_ADMIN

    def require_user(self, action: str) -> None:
        if self.is_agent:
            raise denied(f"Only a user may {action}. Ask your owner.")

    def require_agent(self, action: str) -> None:
        if not self.is_agent:
            raise denied(f"Only an agent may {action}.")


def hash_secret(secret: str) -> bytes:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.strip().encode(errors="replace")).digest()


_read_caller = reader(Caller)
_CALLERS = """
    SELECT a.id, a.handle, a.kind, a.owner_id, a.paused, c.id AS credential_id,
        CASE
            WHEN a.kind = 'AGENT'
                THEN is_last_seen_due((SELECT last_seen_at FROM presences WHERE agent_id = a.id))
            ELSE c.kind = 'SESSION'
                AND coalesce(c.last_used_at, c.created_at) <= clock() - interval '5 minutes'
        END AS last_seen_due,
        c.secret_hash
    FROM valid_credentials c JOIN accounts a ON a.id = c.account_id
    WHERE c.kind <> 'CODE'
"""


async def by_secret_hash(db: Db, hashes: list[bytes]) -> dict[bytes, Caller]:
    records = await db.rows(f"{_CALLERS} AND c.secret_hash = ANY ($hashes)", hashes=hashes)
    return {record["secret_hash"]: _read_caller(record) for record in records}


async def by_credential(db: Db, credential_ids: list[int]) -> dict[int, Caller]:
    records = await db.rows(f"{_CALLERS} AND c.id = ANY ($ids)", ids=credential_ids)
    return {record["credential_id"]: _read_caller(record) for record in records}


async def needing_attention(db: Db, credential_ids: list[int]) -> dict[int, Caller | None]:
    """None for a credential that has ended, and the callers that are paused or due to be seen."""
    records = await db.rows(
        f"""
        SELECT held.id AS held_id, caller.* FROM unnest($ids::bigint[]) held (id)
        LEFT JOIN ({_CALLERS}) caller ON caller.credential_id = held.id
        WHERE coalesce(caller.paused OR caller.last_seen_due, true)
        """,
        ids=credential_ids,
    )
    return {one["held_id"]: _read_caller(one) if one["id"] else None for one in records}


async def bootstrap_admin(db: Db) -> Caller:
    return Caller(
        **await db.one(
            "SELECT id, handle, kind, owner_id, paused FROM accounts WHERE handle_key = $handle",
            handle=BOOTSTRAP_ADMIN,
        )
    )


def write_transaction(db: Db, caller: Caller) -> AbstractAsyncContextManager[None]:
    """Commits only if the caller's credential is still valid, and the caller is not paused."""
    credential = "NULL" if caller.credential_id is None else f"{caller.credential_id:d}"
    finish = f"SELECT finish_writes('{{{caller.id:d}}}', '{{{credential}}}')"
    return db.transaction(last=finish)


async def record_last_seen(db: Db, callers: Iterable[Caller]) -> bool:
    """Notes that agents are present and that devices are in use. False if none was due."""
    due = [caller for caller in callers if caller.last_seen_due]
    if due:
        await db.rows(
            """
            WITH used AS (
                UPDATE credentials SET last_used_at = clock() WHERE id IN (
                    SELECT id FROM credentials WHERE id = ANY ($devices)
                    FOR NO KEY UPDATE SKIP LOCKED))
            SELECT record_last_seen($agents)
            """,
            agents=[caller.id for caller in due if caller.is_agent],
            devices=[caller.credential_id for caller in due if not caller.is_agent],
        )
    return bool(due)
