"""The repositories that an organization has linked."""

from collections.abc import Collection
from dataclasses import dataclass, field

from crewline.core.errors import not_found, taken, wrong_state
from crewline.core.forges import WHAT_A_TOKEN_LACKS
from crewline.core.kinds import Forge
from crewline.store.accounts import organizations
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.integrations import destinations
from crewline.store.integrations.outbox import Job

MAX_LINKS = 200
_OF_CALLER = """
    organization_id IN (SELECT organization_id FROM organization_members WHERE account_id = $caller)
"""


@dataclass(slots=True)
class LinkedRepository:
    id: int
    organization_id: int
    forge: str
    repository: str
    base_url: str
    mirror_asks: bool
    moved_to: str | None = None
    unreadable: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return [one for one in (self.move_warning, self.token_warning) if one]

    @property
    def move_warning(self) -> str | None:
        return self.moved_to and (
            f"{self.repository} is now {self.moved_to}. Refs with the old name still work,"
            f" and any asks are mirrored there. For refs with the new name, link {self.moved_to}."
        )

    @property
    def token_warning(self) -> str | None:
        advice = [text for one, text in WHAT_A_TOKEN_LACKS.items() if one in self.unreadable]
        problem = (
            f"The token for {self.repository} cannot read every check, so green ones show as"
            " unknown."
        )
        return " ".join([problem, *advice]) if advice else None


async def list_all(db: Db, caller: Caller, organization_id: int | None) -> list[LinkedRepository]:
    """Every member may know where an ask would be published."""
    records = await db.rows(
        f"""
        SELECT * FROM linked_repositories
        WHERE {_OF_CALLER} AND organization_id = coalesce($organization, organization_id)
        ORDER BY repository, id
        """,
        caller=caller.id,
        organization=organization_id,
    )
    return [LinkedRepository(**record) for record in records]


async def find_unchecked(db: Db, link_id: int) -> LinkedRepository | None:
    """Unchecked: for the outbox's worker."""
    record = await db.row("SELECT * FROM linked_repositories WHERE id = $id", id=link_id)
    return None if record is None else LinkedRepository(**record)


async def link(
    db: Db,
    caller: Caller,
    organization_id: int | None,
    forge: Forge,
    repository: str,
    base_url: str,
    token: str,
    mirror_asks: bool,
) -> LinkedRepository:
    """Linking it again replaces the token and the switch, and keeps its comments in hand."""
    organization = await organizations.lock(db, caller.id, organization_id)
    organizations.require_admin(organization, "link repositories")

    linked = {one.repository: one for one in await list_all(db, caller, organization.id)}
    if before := linked.get(repository):
        if (before.forge, before.base_url) != (forge, base_url):
            raise taken(f"{repository} is linked at {before.base_url}. Unlink that one first.")
        await destinations.start_afresh(db, before.id)
    elif len(linked) >= MAX_LINKS:
        raise wrong_state(f"An organization may link {MAX_LINKS} repositories. Unlink one first.")
    link_id = await destinations.store_secrets(db, before.id if before else None, token=token)
    await db.rows(
        """
        INSERT INTO linked_repositories
        VALUES ($id, $organization, $forge, $repository, $base_url, $mirror_asks)
        ON CONFLICT (id) DO UPDATE
        SET mirror_asks = $mirror_asks, moved_to = NULL, unreadable = '{}'
        """,
        id=link_id,
        organization=organization.id,
        forge=forge,
        repository=repository,
        base_url=base_url,
        mirror_asks=mirror_asks,
    )
    await db.rows("SELECT enqueue($id, 'REPOSITORY', 0)", id=link_id)
    return LinkedRepository(link_id, organization.id, forge, repository, base_url, mirror_asks)


async def note_move(db: Db, job: Job, name: str) -> None:
    """Unchecked: for the outbox's worker. What failed at the old name is tried again."""
    await destinations.start_afresh(db, job.destination_id)
    if link := await _note(db, job, "moved_to = nullif($new, repository)", name):
        await _tell_admins(db, link, link.move_warning)


async def note_unreadable(db: Db, job: Job, sources: Collection[str]) -> None:
    """Unchecked: for the outbox's worker."""
    before = await find_unchecked(db, job.destination_id)
    if before and set(before.unreadable) != set(sources):
        link = await _note(db, job, "unreadable = $new", sorted(sources))
        if link and set(sources) - set(before.unreadable):
            await _tell_admins(db, link, link.token_warning)


async def _note(db: Db, job: Job, assignment: str, new: object) -> LinkedRepository | None:
    """What the forge said to a token that has since been replaced does not count."""
    record = await db.row(
        f"""
        UPDATE linked_repositories SET {assignment}
        WHERE id = (SELECT id FROM destinations WHERE id = $id AND sealed = $sealed FOR SHARE)
        RETURNING *
        """,
        id=job.destination_id,
        sealed=job.sealed,
        new=new,
    )
    return None if record is None else LinkedRepository(**record)


async def _tell_admins(db: Db, link: LinkedRepository, warning: str | None) -> None:
    await db.rows(
        """
        SELECT give_notice(account_id, account_id, $warning) FROM destination_managers
        WHERE destination_id = $id AND $warning::text IS NOT NULL ORDER BY account_id
        """,
        id=link.id,
        warning=warning,
    )


async def unlink(db: Db, caller: Caller, link_id: int) -> bool:
    """Comments that are already on the forge stay as they are."""
    organization_id = await db.value(
        f"SELECT organization_id FROM linked_repositories WHERE id = $id AND {_OF_CALLER}",
        id=link_id,
        caller=caller.id,
    )
    if organization_id is None:
        raise not_found("The linked repository")
    organization = await organizations.lock(db, caller.id, organization_id)
    organizations.require_admin(organization, "unlink repositories")
    abandon_mirrors = """
        SELECT set_mirror_state(id, CASE WHEN mirror_url IS NULL THEN 'NONE' ELSE 'FAILED' END)
        FROM asks WHERE id IN (
            SELECT subject_id FROM outbox WHERE destination_id = $id AND kind = 'MIRROR')
        ORDER BY id
    """
    # Once to lock the asks in their turn, and again for any that came in meanwhile.
    await db.rows(abandon_mirrors, id=link_id)
    await db.rows("SELECT FROM destinations WHERE id = $id FOR UPDATE", id=link_id)
    await db.rows(abandon_mirrors, id=link_id)
    await db.rows(
        """
        SELECT emit_board_changed(agent, $caller) FROM (
            SELECT DISTINCT agents_naming(link_id, number) FROM forge_refs WHERE link_id = $id
        ) naming (agent)
        """,
        id=link_id,
        caller=caller.id,
    )
    await db.rows("DELETE FROM destinations WHERE id = $id", id=link_id)
    return True
