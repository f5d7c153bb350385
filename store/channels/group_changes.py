"""Renaming, moving and deleting channel groups.

A group stores its path and visibility, and a channel its audience, so that no read walks the tree.
`_rederive` brings all of those up to date after a change.
"""

import asyncpg

from crewline.core.errors import denied, invalid, taken, wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import GroupVisibility, Role
from crewline.core.names import fold
from crewline.store.accounts import organizations
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channel_setup, groups
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.rows import Group

_MOST_NAMED = 5


async def update(
    db: Db,
    caller: Caller,
    group_id: int,
    *,
    name: str | None,
    parent_id: int | None,
    to_top: bool,
    visibility: GroupVisibility | None,
) -> Group:
    """Who sees it changes only if `visibility` says so."""
    group = await _lock_as_manager(db, caller, group_id)
    parent_id = None if to_top else parent_id or group.parent_id
    name, wanted = name or group.name, visibility or group.visibility
    if (name, parent_id, wanted) == (group.name, group.parent_id, group.visibility):
        return group
    subtree = await _subtree(db, [group.id])
    if parent_id:
        parent = await groups.require(db, caller, parent_id)
        await _require_fit(db, group, subtree, parent)
        if visibility and visibility != parent.visibility:
            raise invalid(f"visibility must be the parent's, {parent.visibility}.")
        if wanted != parent.visibility:
            raise wrong_state(await _sight_warning(db, list(subtree), parent.visibility))
    if wanted != group.visibility:
        await _require_sole_owner(db, caller, list(subtree))

    viewers = await _viewers(db, group)
    await db.rows(
        """
        UPDATE channel_groups SET name = $name, parent_id = $parent, visibility = $visibility,
            path_key[cardinality(path_key)] = $key
        WHERE id = $group
        """,
        group=group.id,
        name=name,
        key=fold(name),
        parent=parent_id,
        visibility=wanted,
    )
    await _rederive(db, caller, [group.id])
    await _tell_of_loss(db, caller, list(subtree), viewers - await _viewers(db, group))
    return await groups.require(db, caller, group.id)


async def delete(db: Db, caller: Caller, group_id: int, move_contents: bool) -> bool:
    """Channels that are hidden from the caller move up in any case, so a refusal reveals none."""
    group = await _lock_as_manager(db, caller, group_id)
    # The top level's audience is the whole organization.
    hides = group.parent_id is None and group.visibility == GroupVisibility.OWNER
    values = {"group": group.id, "parent": group.parent_id, "caller": caller.id}
    seen = await db.mapping(
        "SELECT id, deserted FROM channels WHERE group_id = $group AND sees_channel($caller, id)",
        **values,
    )
    children = await db.column(
        "UPDATE channel_groups SET parent_id = $parent WHERE parent_id = $group RETURNING id",
        **values,
    )
    if (seen or children) and not move_contents:
        raise wrong_state(
            f"{group.ref} holds channels or groups. With moveContents they move up a level"
            f"{', where its channels become private' if hides else ''}."
        )
    viewers = await _viewers(db, group)
    await _lock_channels(db, list(await _subtree(db, [group.id, *children])))
    moved = await db.column(
        """
        UPDATE channels SET group_id = $parent,
            access = CASE WHEN $hides THEN 'PRIVATE' ELSE access END,
            audience_owner_id = CASE WHEN NOT $hides THEN audience_owner_id END
        WHERE group_id = $group RETURNING id
        """,
        hides=hides,
        **values,
    )
    await channel_setup.require_free_names(db, caller, [id for id in seen if not seen[id]])
    await db.rows("DELETE FROM channel_groups WHERE id = $group", **values)
    await _rederive(db, caller, children)
    await emit(db, EventKind.CHANNEL_CHANGED, moved, actor_id=caller.id)
    await _tell_of_loss(db, caller, [group.id], viewers)
    return True


async def follow_handle(db: Db, caller: Caller, user_id: int) -> None:
    """A ref starts with the handle of its top-level group's owner."""
    tops = "SELECT id FROM channel_groups WHERE owner_id = $user AND parent_id IS NULL"
    await _rederive(db, caller, await db.column(tops, user=user_id))


async def _lock_as_manager(db: Db, caller: Caller, group_id: int) -> Group:
    seen = await groups.require(db, caller, group_id)
    caller.require_user("rename, move or delete a group")
    organization = await organizations.lock(db, caller.id, seen.organization_id)
    group = await groups.require(db, caller, group_id)
    if caller.id != group.owner_id and organization.viewer_role != Role.ADMIN:
        raise denied("Only its owner, or an organization's admin, may change a group.")
    return group


async def _subtree(db: Db, tops: list[int]) -> dict[int, int]:
    """These groups and those below them, each with its level counted from 1."""
    return await db.mapping(
        """
        WITH RECURSIVE tree (id, level) AS (
            SELECT unnest($tops::bigint[]), 1
            UNION ALL
            SELECT g.id, level + 1 FROM tree JOIN channel_groups g ON g.parent_id = tree.id)
        TABLE tree
        """,
        tops=tops,
    )


async def _require_fit(db: Db, group: Group, subtree: dict[int, int], parent: Group) -> None:
    if parent.organization_id != group.organization_id:
        raise invalid("A group cannot move to another organization.")
    if parent.id in subtree:
        raise wrong_state("A group cannot go into itself or a group inside it.")
    if parent.id != group.parent_id:
        await groups.path_with_room(db, parent, levels=max(subtree.values()))


async def _require_sole_owner(db: Db, caller: Caller, group_ids: list[int]) -> None:
    if ref := await db.value(
        "SELECT min(ref) FROM channel_groups WHERE id = ANY ($groups) AND owner_id <> $caller",
        groups=group_ids,
        caller=caller.id,
    ):
        raise denied(f"{ref} is another user's group, so you cannot hide it from the organization.")


async def _sight_warning(db: Db, group_ids: list[int], visibility: str) -> str:
    names = await db.column(
        """
        SELECT '#' || name FROM channels WHERE group_id = ANY ($groups) AND access <> 'PRIVATE'
        ORDER BY name_key
        """,
        groups=group_ids,
    )
    more = [f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    along = f", with {', '.join([*names[:_MOST_NAMED], *more])}" if names else ""
    is_shared = visibility == GroupVisibility.SHARED
    who = "the whole organization" if is_shared else "only you and your agents"
    return f"There {who} would see the group{along}. To agree, give the visibility {visibility}."


async def _viewers(db: Db, group: Group) -> set[int]:
    return set(await db.value("SELECT hearers('viewers', $group)", group=group.id))


async def _tell_of_loss(db: Db, caller: Caller, group_ids: list[int], accounts: set[int]) -> None:
    """Of each group, since a replay skips the event about one that has come back into sight."""
    await db.rows(
        """
        SELECT emit_group_removed(account, lost, $caller)
        FROM unnest($accounts::bigint[]) account, unnest($groups::bigint[]) lost
        """,
        accounts=sorted(accounts),
        groups=group_ids,
        caller=caller.id,
    )


async def _lock_channels(db: Db, group_ids: list[int]) -> None:
    await db.rows(
        "SELECT FROM channels WHERE group_id = ANY ($groups) ORDER BY id FOR NO KEY UPDATE",
        groups=group_ids,
    )


async def _rederive(db: Db, caller: Caller, tops: list[int]) -> None:
    """From these groups down. A group's own part of its path is the last."""
    if not tops:
        return
    subtree = list(await _subtree(db, tops))
    values = {"tops": tops, "groups": subtree}
    # Uniqueness is checked row by row, and one group may take the path that another gives up.
    await db.rows(
        "UPDATE channel_groups SET path_hash = int8send(id) WHERE id = ANY ($groups)", **values
    )
    try:
        await db.rows(
            """
            WITH RECURSIVE tree AS (
                SELECT g.id, coalesce(parent.visibility, g.visibility) AS visibility,
                    coalesce(parent.ref, '/~' || owner.handle) || '/' || g.name AS ref,
                    coalesce(parent.path_key, ARRAY[owner.handle_key])
                        || g.path_key[cardinality(g.path_key)] AS path_key
                FROM channel_groups g JOIN accounts owner ON owner.id = g.owner_id
                LEFT JOIN channel_groups parent ON parent.id = g.parent_id
                WHERE g.id = ANY ($tops)
                UNION ALL
                SELECT g.id, tree.visibility, tree.ref || '/' || g.name,
                    tree.path_key || g.path_key[cardinality(g.path_key)]
                FROM tree JOIN channel_groups g ON g.parent_id = tree.id)
            UPDATE channel_groups g
            SET visibility = tree.visibility, ref = tree.ref, path_key = tree.path_key,
                path_hash = sha256(convert_to(array_to_string(tree.path_key, '/'), 'UTF8'))
            FROM tree WHERE g.id = tree.id
            """,
            **values,
        )
    except asyncpg.UniqueViolationError:
        raise taken("Two groups would have the same name in one place. Rename one.") from None
    await emit(db, EventKind.GROUP_CHANGED, subtree, actor_id=caller.id)
    await _follow_audiences(db, caller, subtree)


async def _follow_audiences(db: Db, caller: Caller, group_ids: list[int]) -> None:
    changed = await db.column(
        """
        WITH stale AS (
            SELECT c.id, audience.owner_id
            FROM channel_groups g JOIN channels c ON c.group_id = g.id, LATERAL (
                SELECT CASE g.visibility WHEN 'OWNER' THEN g.owner_id END AS owner_id) audience
            WHERE g.id = ANY ($groups) AND c.audience_owner_id IS DISTINCT FROM audience.owner_id
            ORDER BY c.id FOR NO KEY UPDATE OF c)
        UPDATE channels c SET audience_owner_id = stale.owner_id FROM stale WHERE c.id = stale.id
        RETURNING c.id
        """,
        groups=group_ids,
    )
    await emit(db, EventKind.CHANNEL_CHANGED, changed, actor_id=caller.id)
