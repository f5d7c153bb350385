"""The short form of the fault run, and proof that its reconciliation notices a broken product."""

from contextlib import asynccontextmanager

import pytest

from tests.faults import reconcile
from tests.faults.ledger import BYSTANDER, STREAM_STEPS
from tests.faults.rig import FAULTS, FREEZE_SECONDS, Rig
from tests.faults.run import Plan, Run

# The second post of a channel, which is one that all its steady members are owed.
SECOND_POST = """
    NEW.kind = 'MessagePosted' AND (SELECT position FROM messages WHERE id = NEW.subject_id) = 2
"""


@pytest.fixture(scope="module")
async def rig(tmp_path_factory):
    async with Rig(tmp_path_factory.mktemp("faults")) as started:
        yield started


def broken(findings):
    return {promise: cases[:3] for promise, cases in findings.items() if cases}


async def test_nothing_is_lost_or_leaked_through_every_kind_of_fault(rig):
    run = Run(rig, Plan(writes=900, faults=len(FAULTS), seed=1))

    assert broken(await run()) == {}

    assert set(run.faults) == set(FAULTS)
    assert run.ledger.writes >= 900
    assert run.ledger.answers
    assert run.ledger.counts[STREAM_STEPS]
    # Generous: without the defences, it lasts as long as the freeze.
    assert run.ledger.longest_waits["freeze a server", BYSTANDER] < FREEZE_SECONDS - 1
    assert run.ledger.counts["retries after a broken connection"]
    assert run.ledger.counts["retries after UNAVAILABLE"]


@asynccontextmanager
async def trigger(connection, when, body):
    await connection.execute(f"""
        CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN {body}; RETURN NEW; END $$;
        CREATE TRIGGER sabotage {when} FOR EACH ROW EXECUTE FUNCTION sabotage()
    """)
    try:
        yield
    finally:
        await connection.execute("DROP FUNCTION sabotage CASCADE")


SABOTAGE = {
    "an event is dropped": (
        "BEFORE INSERT ON pending_events",
        f"IF {SECOND_POST} THEN RETURN NULL; END IF",
        {reconcile.UNDELIVERED},
    ),
    "an event is written twice": (
        "BEFORE INSERT ON pending_events",
        f"""IF pg_trigger_depth() = 1 AND {SECOND_POST} THEN
            PERFORM emit_message_posted(NEW.scope_id, NEW.subject_id, NEW.actor_id);
        END IF""",
        {reconcile.REPEATED},
    ),
    "two events change places": (
        "BEFORE INSERT ON pending_events",
        f"""IF pg_trigger_depth() = 1 AND {SECOND_POST} THEN RETURN NULL; END IF;
        PERFORM emit_message_posted(NEW.scope_id, late.id, NEW.actor_id)
        FROM messages late, messages this
        WHERE NEW.kind = 'MessagePosted' AND this.id = NEW.subject_id AND this.position = 4
            AND late.channel_id = this.channel_id AND late.position = 2""",
        {reconcile.DISORDERED},
    ),
    "a charge is doubled": (
        "BEFORE UPDATE ON wallets",
        "IF NEW.balance = OLD.balance - 1000 THEN NEW.balance := NEW.balance - 1000; END IF",
        {reconcile.MISCHARGED},
    ),
    "an event goes to an outsider": (
        "AFTER INSERT ON pending_events",
        f"""IF pg_trigger_depth() = 1 AND {SECOND_POST} THEN
            PERFORM emit_message_posted(id, NEW.subject_id, NEW.actor_id)
            FROM channels home WHERE kind = 'HOME' AND NOT takes_part(agent_id, NEW.scope_id)
                AND NOT takes_part(created_by_id, NEW.scope_id)
            ORDER BY id DESC LIMIT 1;
        END IF""",
        {reconcile.LEAKED},
    ),
    "a removal is ignored": (
        "BEFORE DELETE ON participants",
        "RETURN NULL",
        {reconcile.LEAKED, reconcile.UNDELIVERED},  # the second for its ChannelLeft
    ),
    "idempotency keys are forgotten": (
        "BEFORE INSERT ON idempotency_keys",
        "NEW.key := NEW.message_id",
        {reconcile.EXTRA, reconcile.MISCHARGED, reconcile.SURPRISES},
    ),
    "a text is cut short": (
        "BEFORE INSERT ON messages",
        "IF NEW.position = 2 THEN NEW.text := 'Write'; END IF",
        {reconcile.LOST},
    ),
    "an answer leaves no inbox item": (
        "BEFORE INSERT ON inbox_items",
        "IF NEW.reason = 'ANSWER' THEN RETURN NULL; END IF",
        {reconcile.UNANSWERED},
    ),
}


@pytest.mark.parametrize("name", SABOTAGE)
async def test_the_reconciliation_notices_when(rig, name):
    when, body, promises = SABOTAGE[name]
    seed = 2 + list(SABOTAGE).index(name)
    plan = Plan(writes=120, faults=0, seed=seed, teams=3, stream_share=0)

    async with rig.database.connect() as connection, trigger(connection, when, body):
        findings = await Run(rig, plan)()

    assert broken(findings).keys() == promises
