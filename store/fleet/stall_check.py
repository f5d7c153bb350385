"""The recurring check that turns stalls into inbox items, and takes those back when they are over.

Each check works out afresh what is stalled, and compares that with the tables `stalls` and
`fleet_notices`. It is one transaction, of one server at a time, so a cause gives one notice
whichever servers run, start or die.
"""

from collections import Counter
from datetime import datetime, timedelta

from crewline.core.kinds import StallKind
from crewline.store.database import Db
from crewline.store.fleet import fleet_state, holdup_causes, stall_causes, wakes
from crewline.store.fleet.fleet_state import FleetState
from crewline.store.fleet.stall_causes import Cause

# A longer time between two checks means that no server was serving, or that the clock jumped.
LONGEST_GAP = timedelta(seconds=30)
_NOTICES_A_CHECK = 200  # the rest follow in the next, so that no inbox is locked for long
_LOOP_GUARD_PERIOD = timedelta(hours=1)


async def run(db: Db, interval: timedelta, was_away: bool) -> bool:
    """`was_away`: this server has not been checking. Returns whether any inbox has changed."""
    if not await db.value("SELECT pg_try_advisory_xact_lock(hashtext('crewline.stall_check'))"):
        return False
    now, checked_at, serving_since = await db.one(
        "SELECT clock(), max(checked_at), max(serving_since) FROM stall_checks"
    )
    if checked_at and timedelta() <= now - checked_at < interval * 0.8:
        return False
    after_gap = not checked_at or now - checked_at > LONGEST_GAP
    if not serving_since or (after_gap and was_away):
        serving_since = now
    await db.rows(
        """
        INSERT INTO stall_checks VALUES (true, $now, $since)
        ON CONFLICT (only_row) DO UPDATE SET checked_at = $now, serving_since = $since
        """,
        now=now,
        since=serving_since,
    )
    # The margin takes in a halt that was written before the last check, and committed after it.
    halted_after = (checked_at or now) - LONGEST_GAP
    fleet = await fleet_state.read(db, now, serving_since, halted_after)
    notices = _Notices(db, fleet)
    await notices.load()
    due = await wakes.find(db, fleet, halted_after)
    await notices.wake(due)
    # After a gap, connected agents have not yet been recorded as seen.
    if not after_gap:
        causes = stall_causes.find(fleet)
        await notices.report(causes + holdup_causes.find(fleet, causes))
    await notices.forget_old(due)
    return notices.given_now > 0 or notices.changed_any


class _Notices:
    def __init__(self, db: Db, fleet: FleetState) -> None:
        self._db = db
        self._fleet = fleet
        self._told: set[tuple[int, int]] = set()  # stall and recipient
        self._woken_at: dict[tuple[int, int], datetime] = {}  # by recipient and agent
        self._recent: Counter[tuple[int, int]] = Counter()  # likewise
        self.given_now = 0
        self.changed_any = False

    async def load(self) -> None:
        for recipient, agent, stall, at in await self._db.rows(
            "SELECT recipient_id, agent_id, stall_id, given_at FROM fleet_notices ORDER BY id"
        ):
            if stall:
                self._told.add((stall, recipient))
            else:
                self._woken_at[recipient, agent] = at
            self._recent[recipient, agent] += at > self._fleet.now - _LOOP_GUARD_PERIOD

    async def wake(self, due: list[wakes.Wake]) -> None:
        for wake in due:
            pair = wake.recipient_id, wake.agent_id
            is_new = pair not in self._woken_at or self._woken_at[pair] < wake.once_since
            if is_new and self._may_tell_agent(*pair) and await self._give(*pair, wake.sentence):
                self._woken_at[pair] = self._fleet.now

    async def report(self, causes: list[Cause]) -> None:
        standing = {
            (one["agent_id"], one["kind"], one["subject"]): one
            for one in await self._db.rows("SELECT * FROM stalls")
        }
        for cause in causes:
            if stall := standing.pop(cause.key, None):
                if stall["description"] != cause.description:
                    await self._db.rows(
                        "SELECT reword_stall($id, $said)", id=stall["id"], said=cause.description
                    )
                    self.changed_any = True
                await self._tell_of(cause, stall["id"], stall["found_at"])
            elif cause.due_at <= self._fleet.now and self.given_now < _NOTICES_A_CHECK:
                await self._tell_of(cause, await self._record(cause), self._fleet.now)
        if over := [stall["id"] for stall in standing.values()]:
            await self._db.rows("SELECT end_stalls($ids)", ids=over)
            self.changed_any = True

    async def forget_old(self, due: list[wakes.Wake]) -> None:
        """A notice is remembered for the loop guard's hour, and while it could be given again."""
        await self._db.rows(
            """
            DELETE FROM fleet_notices WHERE given_at <= $before AND CASE
                WHEN stall_id IS NULL THEN (recipient_id, agent_id) NOT IN (
                    SELECT * FROM unnest($recipients::bigint[], $agents::bigint[]))
                ELSE NOT EXISTS (SELECT FROM stalls WHERE id = stall_id) END
            """,
            before=self._fleet.now - _LOOP_GUARD_PERIOD,
            recipients=[wake.recipient_id for wake in due],
            agents=[wake.agent_id for wake in due],
        )

    async def _record(self, cause: Cause) -> int:
        stall_id: int = await self._db.value(
            """
            INSERT INTO stalls (agent_id, kind, subject, since, found_at, description)
            VALUES ($agent, $kind, $subject, $since, $now, $description) RETURNING id
            """,
            agent=cause.agent.id,
            kind=cause.kind,
            subject=cause.subject,
            since=cause.since,
            now=self._fleet.now,
            description=cause.description,
        )
        return stall_id

    async def _tell_of(self, cause: Cause, stall_id: int, found_at: datetime) -> None:
        agent, fleet = cause.agent, self._fleet
        sentences = cause.others | ({cause.lead_id: cause.description} if cause.lead_id else {})
        for recipient, sentence in sentences.items():
            is_new = (stall_id, recipient) not in self._told
            if is_new and self._may_tell_agent(recipient, agent.id):
                await self._give(recipient, agent.id, sentence, stall_id, cause.channel_ids)
        # Of a halt, the owner has had a HALT item from the start.
        if cause.kind == StallKind.HALTED or (stall_id, agent.owner_id) in self._told:
            return
        lead_has_time = fleet.now < max(found_at, fleet.serving_since) + fleet.limit
        is_with_lead = lead_has_time and (stall_id, cause.lead_id) in self._told
        if not (is_with_lead or cause.is_being_tried):
            await self._give(agent.owner_id, agent.id, cause.description, stall_id)

    def _may_tell_agent(self, recipient: int, agent: int) -> bool:
        """Two agents that keep waking each other with their boards get no further than by posts."""
        return self._recent[recipient, agent] < self._db.settings.loop_guard_items

    async def _give(
        self,
        recipient: int,
        agent: int,
        sentence: str,
        stall_id: int | None = None,
        channel_ids: set[int] | None = None,
    ) -> bool:
        given = await self._db.value(
            "SELECT give_fleet_notice($recipient, $agent, $stall, $sentence, $channels)",
            recipient=recipient,
            agent=agent,
            stall=stall_id,
            sentence=sentence,
            channels=list(channel_ids or ()),
        )
        if given:
            self.given_now += 1
            self._recent[recipient, agent] += 1
            if stall_id:
                self._told.add((stall_id, recipient))
        return bool(given)
