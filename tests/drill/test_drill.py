"""The short form of the overnight drill, and proof that its check notices a broken product."""

import pytest

from tests.drill import check
from tests.drill.night import Night
from tests.drill.plan import Plan
from tests.drill.rig import Rig
from tests.drill.troubles import END, KINDS
from tests.faults.test_fault_run import broken, trigger


@pytest.fixture(scope="module")
async def rig(cluster, tmp_path_factory):
    async with (
        cluster.migrated_database() as database,
        Rig(database, tmp_path_factory.mktemp("drill")) as started,
    ):
        yield started


def small(seed, **changes):
    sizes = {"agents": 5, "hosted": 0, "items": 7, "folders": 1, "longest_item": 1}
    return Plan(seed, **sizes | changes)


async def test_a_night_with_every_kind_of_trouble(rig):
    plan = small(1, agents=12, hosted=1, items=22, folders=2, troubles=(*KINDS,), server_kills=1)
    night = Night(rig, plan)

    assert broken(await night()) == {}

    assert (set(night.struck), night.server_kills) == (set(KINDS), 1)
    assert {"queued", "was refused"} <= {one["what"] for one in night.record.journal}


async def test_a_healthy_night_alerts_nobody(rig):
    night = Night(rig, small(2))

    assert broken(await night()) == {}

    assert night.record.given == {}


# Each one's place gives its seed, whose items meet the fault however the workers interleave.
SABOTAGE = {
    "a finished item is open again": (
        "BEFORE UPDATE ON work_items",
        """IF NEW.state = 'DONE' AND NEW.title LIKE 'item-6 %'
            AND NOT EXISTS (SELECT FROM work_changes WHERE item_id = NEW.id AND kind = 'DONE')
        THEN NEW.state := 'OPEN'; END IF""",
        check.NOT_ONCE,
    ),
    "an item is ready too early": (
        "BEFORE UPDATE ON work_items",
        "NEW.unfinished_before := 0",
        check.OUT_OF_ORDER,
    ),
    "every lease is granted": (
        "BEFORE INSERT ON leases",
        "NEW.granted := true; NEW.behind_ids := '{}'",
        check.OVERLAPS,
    ),
    "a stall's notice is dropped": (
        "BEFORE INSERT ON inbox_items",
        "IF NEW.reason = 'STALLED' THEN RETURN NULL; END IF",
        check.UNREPORTED,
    ),
    "what was read still counts as unread": (
        "BEFORE UPDATE ON inbox_items",
        "IF NEW.state = 'ACKNOWLEDGED' THEN RETURN NULL; END IF",
        check.FALSE_ALERTS,
    ),
}


@pytest.mark.parametrize("name", SABOTAGE)
async def test_the_check_notices_when(rig, name):
    when, body, promise = SABOTAGE[name]
    troubles = (END,) if promise == check.UNREPORTED else ()
    plan = small(3 + list(SABOTAGE).index(name), troubles=troubles)

    async with rig.database.connect() as connection, trigger(connection, when, body):
        findings = await Night(rig, plan)()

    assert broken(findings).keys() == {promise}
