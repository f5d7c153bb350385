"""Channel groups."""

import hashlib
from collections import defaultdict

from crewline.core.errors import invalid, not_found, taken, wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.group_refs import parse_group_ref
from crewline.core.kinds import GroupVisibility
from crewline.core.names import fold, handle_key
from crewline.store.accounts import accounts, organizations, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.lookups import Lookup
from crewline.store.rows import Group, read_group

_VISIBLE = """
    SELECT row.* FROM channel_groups g JOIN group_rows row USING (id)
    WHERE EXISTS (SELECT FROM visible_groups WHERE viewer_id = $caller AND group_id = g.id)
"""


async def _select(db: Db, caller: Caller, condition: str, **values: object) -> list[Group]:
    sql = f"{_VISIBLE} AND ({condition}) ORDER BY g.path_key[2:], g.id"
    return [read_group(record) for record in await db.rows(sql, caller=caller.id, **values)]


async def list_all(db: Db, caller: Caller, organization_id: int | None) -> list[Group]:
    """At every depth, parents before their children."""
    condition = "$organization::bigint IS NULL OR g.organization_id = $organization"
    return await _select(db, caller, condition, organization=organization_id)


lookup = Lookup(
    "group_rows",
    read_group,
    visible_if="id IN (SELECT group_id FROM visible_groups WHERE viewer_id = $caller)",
)


async def require(db: Db, caller: Caller, group_id: int) -> Group:
    if group := (await lookup.visible(db, caller, [group_id])).get(group_id):
        return group
    raise not_found("The group")


async def children(db: Db, caller: Caller, parent_ids: list[int]) -> dict[int, list[Group]]:
    found: dict[int | None, list[Group]] = defaultdict(list)
    for group in await _select(db, caller, "g.parent_id = ANY ($ids)", ids=parent_ids):
        found[group.parent_id].append(group)
    return {parent_id: found[parent_id] for parent_id in parent_ids}


async def by_ref(
    db: Db, caller: Caller, text: str, field: str, organization_id: int | None = None
) -> Group | None:
    ref = parse_group_ref(text, field)
    matches = await _select(
        db,
        caller,
        """
        CASE WHEN $from_top THEN g.path_key[2:] ELSE g.path_key[cardinality(g.path_key):] END
            = $names::text[]
        AND g.path_key[1] = coalesce($namespace, g.path_key[1])
        AND g.organization_id = coalesce($organization, g.organization_id)
        """,
        from_top=ref.from_top,
        names=ref.names,
        namespace=ref.namespace,
        organization=organization_id,
    )
    if len(matches) > 1:
        # Each organization has namespaces of its own, so there a ref alone may not be enough.
        spread = len({match.organization_id for match in matches}) > 1
        refs = ", ".join(
            f"{match.ref} with organizationId {match.organization_id}" if spread else match.ref
            for match in matches
        )
        raise invalid(f"{field} names more than one group. Use one of: {refs}")
    return matches[0] if matches else None


async def lock_parent(
    db: Db, caller: Caller, group_id: int | None, ref: str | None, field: str
) -> Group | None:
    """The group that a user gave as `<field>Id`, or an agent as `<field>Ref`.

    It is read under its organization's lock, so it cannot move or go before the commit.
    """
    if caller.is_agent and group_id is not None:
        raise invalid(f"{field}Id is for users. Name the group in {field}Ref, such as eng/infra.")
    if not caller.is_agent and ref is not None:
        raise invalid(f"{field}Ref is for agents. Give the group's id in {field}Id.")
    if group_id is not None:
        group = (await lookup.visible(db, caller, [group_id])).get(group_id)
    elif ref is not None:
        group = await by_ref(db, caller, ref, f"{field}Ref")
    else:
        return None
    if group is None:
        raise not_found("The group")
    await organizations.lock(db, caller.id, group.organization_id)
    return await require(db, caller, group.id)


async def path_with_room(db: Db, parent: Group, levels: int) -> list[str]:
    """The parent's path, if this many more levels fit under it."""
    path = await db.value("SELECT path_key FROM channel_groups WHERE id = $id", id=parent.id)
    if len(path) - 1 + levels > (most := db.settings.max_tree_depth):
        raise wrong_state(f"Groups may nest {most} levels deep. Choose a higher parent.")
    return list(path)


async def create(
    db: Db,
    caller: Caller,
    *,
    name: str,
    visibility: GroupVisibility | None,
    parent_id: int | None,
    parent_ref: str | None,
    organization_id: int | None,
) -> Group:
    parent = await lock_parent(db, caller, parent_id, parent_ref, "parent")
    implied = parent.organization_id if parent else None
    organization = await organizations.lock(db, caller.id, organization_id, implied)
    if parent is None:
        owner = (await accounts.profiles(db, caller, [caller.owner_id]))[caller.owner_id]
        ref, path = f"/~{owner.handle}/{name}", [handle_key(owner.handle), fold(name)]
    else:
        if visibility not in (None, parent.visibility):
            raise invalid(f"visibility must be the parent's, {parent.visibility}. Leave it out.")
        above = await path_with_room(db, parent, levels=1)
        ref, path = f"{parent.ref}/{name}", [*above, fold(name)]

    group_id = await db.value(
        """
        INSERT INTO channel_groups
            (organization_id, owner_id, parent_id, name, visibility, ref, path_key, path_hash)
        VALUES ($organization, $owner, $parent, $name, $visibility, $ref, $path, $path_hash)
        ON CONFLICT DO NOTHING
        RETURNING id
        """,
        organization=organization.id,
        owner=caller.owner_id,
        parent=parent and parent.id,
        name=name,
        visibility=parent.visibility if parent else visibility or GroupVisibility.OWNER,
        ref=ref,
        path=path,
        path_hash=hashlib.sha256("/".join(path).encode()).digest(),
    )
    if group_id is None:
        raise taken(f"The group {ref} exists. Use it, or choose another name.")
    await emit(db, EventKind.GROUP_CHANGED, [group_id], actor_id=caller.id)
    await wallets.charge(db, caller)
    return await require(db, caller, group_id)
