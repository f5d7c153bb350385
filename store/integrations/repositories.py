"""The repositories that an organization has linked."""

from dataclasses import dataclass

from crewline.core.errors import not_found, taken, wrong_state
from crewline.core.kinds import Forge
from crewline.store.accounts import organizations
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.integrations import destinations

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
        ON CONFLICT (id) DO UPDATE SET mirror_asks = $mirror_asks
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
