"""The refs on a board, each with the tasks that name it and what its forge last said."""

from dataclasses import asdict, dataclass
from datetime import datetime

from crewline.core.kinds import RefKind
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.fleet.boards import Board
from crewline.store.rows import Json

# An agent, and each ref of its board with the keys of the tasks that name it.
BoardRefs = tuple[int, tuple[tuple[str, tuple[str, ...]], ...]]

_FACTS = ("kind", "url", "title", "state", "checks", "observed_at")
# After this many missed readings, an open pull request may well have commits that did not pass.
_READINGS_A_PASS_LASTS = 10
_CHECKS = f"""
    CASE WHEN f.checks = 'PASSED' AND f.state IN ('OPEN', 'DRAFT')
        AND f.observed_at < clock() - {_READINGS_A_PASS_LASTS} * make_interval(secs => $poll)
        THEN 'UNKNOWN' ELSE f.checks END AS checks
"""
_ANNOUNCE = """
    SELECT emit_board_changed(agent, NULL)
    FROM agents_naming($link, $number) agent
"""


@dataclass(slots=True)
class DerivedRef:
    ref: str
    task_keys: list[str]
    kind: str = RefKind.UNKNOWN
    url: str | None = None
    title: str | None = None
    state: str | None = None
    checks: str | None = None
    observed_at: datetime | None = None


@dataclass(slots=True)
class Facts:
    kind: str
    url: str
    title: str
    state: str
    checks: str | None = None


def refs_on(board: Board) -> BoardRefs:
    task_keys: dict[str, list[str]] = {}
    for task in board.tasks:
        for ref in task.all_refs:
            task_keys.setdefault(ref, []).append(task.key)
    if board.halt and board.halt.ref:
        task_keys.setdefault(board.halt.ref, [])
    return board.agent.id, tuple((ref, tuple(keys)) for ref, keys in task_keys.items())


async def with_facts(
    db: Db, caller: Caller, boards: list[BoardRefs]
) -> dict[BoardRefs, list[DerivedRef]]:
    """From the links of each agent's own organization, if the caller is in it."""
    wanted = [(agent, ref) for agent, refs in boards for ref, _ in refs if "#" in ref]
    records = (
        []
        if not wanted
        else await db.rows(
            f"""
        SELECT wanted.*, f.kind, f.url, f.title, f.state, f.observed_at, {_CHECKS}
        FROM unnest($agents::bigint[], $refs::text[]) wanted (agent_id, ref)
        JOIN accounts agent ON agent.id = wanted.agent_id
        JOIN organization_members viewer USING (organization_id)
        JOIN linked_repositories link USING (organization_id)
        JOIN forge_refs f ON f.link_id = link.id AND f.number = ref_number(ref)
        WHERE viewer.account_id = $caller AND link.repository = ref_repository(ref)
        """,
            agents=[agent for agent, _ in wanted],
            refs=[ref for _, ref in wanted],
            caller=caller.id,
            poll=db.settings.forge_poll_seconds,
        )
    )
    facts = {
        (record["agent_id"], record["ref"]): {name: record[name] for name in _FACTS}
        for record in records
    }
    return {
        (agent, refs): [
            DerivedRef(ref, list(keys), **facts.get((agent, ref), {})) for ref, keys in refs
        ]
        for agent, refs in boards
    }


async def watch_all(db: Db, link_id: int) -> None:
    """Takes up the refs that were written before the link was there."""
    await db.rows(
        """
        SELECT enqueue($link, 'REF', number) FROM (
            SELECT ref_number(ref) FROM linked_boards, refs_in(tasks, halt) ref
            WHERE link_id = $link AND repository = ref_repository(ref)
            EXCEPT
            SELECT subject_id FROM outbox WHERE destination_id = $link AND kind = 'REF'
        ) unwatched (number)
        ORDER BY number::text
        """,
        link=link_id,
    )


async def earlier_replies(db: Db, link_id: int, number: int) -> Json | None:
    """None, and the ref is forgotten, once no board names it."""
    values = {"link": link_id, "number": number}
    if not await db.value("SELECT true FROM agents_naming($link, $number) LIMIT 1", **values):
        await record(db, link_id, number, None, {})
        return None
    stored = "SELECT replies FROM forge_refs WHERE link_id = $link AND number = $number"
    return await db.value(stored, **values) or {}


async def record(db: Db, link_id: int, number: int, facts: Facts | None, replies: Json) -> None:
    """None is for a ref that the forge does not know. Boards' viewers hear of a change."""
    values = {"link": link_id, "number": number}
    await db.rows("SELECT FROM destinations WHERE id = $link FOR KEY SHARE", **values)
    before = await db.row(
        f"""
        DELETE FROM forge_refs f WHERE link_id = $link AND number = $number
        RETURNING kind, url, title, state, {_CHECKS}
        """,
        poll=db.settings.forge_poll_seconds,
        **values,
    )
    if facts:
        await db.rows(
            """
            INSERT INTO forge_refs
            SELECT id, $number, $kind, $url, $title, $state, $checks, clock(), $replies
            FROM linked_repositories WHERE id = $link
            """,
            replies=replies,
            **asdict(facts),
            **values,
        )
    if facts != (before and Facts(**before)):
        await db.rows(_ANNOUNCE, **values)
