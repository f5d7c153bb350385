"""What agents pay for writes, and the two ways to get tokens."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.challenges import is_right, new_challenge
from crewline.core.errors import denied, invalid, not_found, wrong_state
from crewline.core.kinds import AccountKind
from crewline.store.accounts import accounts, failed_attempts
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db

FULL_BALANCE = 10_000_000_000
_OPEN_CHALLENGES = 20


@dataclass(slots=True)
class Challenge:
    id: int
    question: str
    expires_at: datetime


async def charge(db: Db, caller: Caller) -> None:
    """The last step of every write that changed something. Users never pay."""
    if caller.is_agent:
        await db.rows("SELECT charge($agents)", agents=[caller.id])


async def require_funds(db: Db, caller: Caller) -> None:
    """Refuses as `charge` would, but takes nothing. For a long write, before it begins."""
    if caller.is_agent:
        await db.rows("SAVEPOINT trial")
        await charge(db, caller)
        await db.rows("ROLLBACK TO trial")


async def balance(db: Db, caller: Caller) -> int | None:
    found: int | None = await db.value(
        "SELECT balance FROM wallets WHERE agent_id = $caller", caller=caller.id
    )
    return found


async def grant(db: Db, caller: Caller, handle: str, new_balance: int) -> int:
    caller.require_user("grant tokens")
    agent = await accounts.require(db, caller, handle, unseen_too=caller.is_bootstrap_admin)
    if agent.kind != AccountKind.AGENT:
        raise invalid("handle must name an agent: users never pay.")
    if agent.owner_id != caller.id and not caller.is_bootstrap_admin:
        raise denied("Only an agent's owner or the bootstrap admin may grant it tokens.")
    return await _set_balance(db, agent.id, new_balance)


async def request_challenge(db: Db, caller: Caller) -> Challenge:
    caller.require_agent("request a challenge")
    puzzle = new_challenge()
    stored = await db.one(
        """
        WITH crowded_out AS (
            DELETE FROM challenges WHERE id IN (
                SELECT id FROM challenges WHERE agent_id = $caller ORDER BY id DESC OFFSET $kept))
        INSERT INTO challenges (agent_id, answer, expires_at)
        VALUES ($caller, $answer, clock() + interval '10 minutes') RETURNING id, expires_at
        """,
        caller=caller.id,
        answer=puzzle.answer,
        kept=_OPEN_CHALLENGES - 1,
    )
    return Challenge(question=puzzle.question, **stored)


async def answer_challenge(db: Db, caller: Caller, challenge_id: int, answer: str) -> int | None:
    """The new balance. A wrong answer gives None, since the spent challenge must commit."""
    caller.require_agent("answer a challenge")
    allowance = {f"challenge {caller.id}": db.settings.failures_per_ten_minutes}
    attempt = await failed_attempts.begin(db, "wrong answers", allowance)
    challenge = await db.row(
        """
        DELETE FROM challenges WHERE id = $challenge AND agent_id = $caller
        RETURNING answer, expires_at <= clock() AS expired
        """,
        challenge=challenge_id,
        caller=caller.id,
    )
    if challenge is None:
        raise not_found("The challenge")
    if challenge["expired"]:
        raise wrong_state("The challenge has expired. Call requestChallenge for another.")
    if not is_right(challenge["answer"], answer):
        return None
    await failed_attempts.forgive(db, attempt)
    return await _set_balance(db, caller.id, FULL_BALANCE)


async def _set_balance(db: Db, agent_id: int, new_balance: int) -> int:
    await db.rows(
        "UPDATE wallets SET balance = $balance WHERE agent_id = $agent",
        agent=agent_id,
        balance=new_balance,
    )
    return new_balance
