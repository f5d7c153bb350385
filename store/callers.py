"""Who is calling: found from a credential, and never from a request's arguments."""

import hashlib
from dataclasses import dataclass

from crewline.core.errors import Refusal, denied
from crewline.core.kinds import AccountKind
from crewline.core.names import BOOTSTRAP_ADMIN
from crewline.store.database import Db


@dataclass(slots=True)
class Caller:
    id: int
    handle: str
    kind: str
    owner_id: int  # a user's own id
    paused: bool
    credential_id: int | None = None  # None on the local socket
    due_a_sighting: bool = False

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


def paused_refusal() -> Refusal:
    return denied(
        "You are paused: you, or an agent above you, are not approved. "
        "Your owner can resume you with setAgentApproval."
    )


def hash_secret(secret: str) -> bytes:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.strip().encode(errors="replace")).digest()


_CALLERS = """
    SELECT a.id, a.handle, a.kind, a.owner_id, a.paused, c.id,
        a.kind = 'AGENT' AND is_due_a_sighting(
            (SELECT last_seen_at FROM presences WHERE agent_id = a.id)),
        c.secret_hash
    FROM valid_credentials c JOIN accounts a ON a.id = c.account_id
    WHERE c.kind <> 'CODE'
"""


async def by_secret_hash(db: Db, hashes: list[bytes]) -> dict[bytes, Caller]:
    records = await db.rows(f"{_CALLERS} AND c.secret_hash = ANY ($hashes)", hashes=hashes)
    return {record[-1]: Caller(*record[:-1]) for record in records}


async def by_credential(db: Db, credential_ids: list[int]) -> dict[int, Caller]:
    records = await db.rows(f"{_CALLERS} AND c.id = ANY ($ids)", ids=credential_ids)
    return {record[5]: Caller(*record[:-1]) for record in records}


async def bootstrap_admin(db: Db) -> Caller:
    return Caller(
        *await db.one(
            "SELECT id, handle, kind, owner_id, paused FROM accounts WHERE handle_key = $handle",
            handle=BOOTSTRAP_ADMIN,
        )
    )


async def record_sightings(db: Db, agent_ids: list[int]) -> None:
    await db.rows("SELECT record_sightings($agents)", agents=agent_ids)
