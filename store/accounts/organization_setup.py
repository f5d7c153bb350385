"""Creating organizations, and managing their users."""

from dataclasses import dataclass

from crewline.core.errors import denied, invalid, taken, wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import AccountKind, Role
from crewline.core.names import fold
from crewline.store.accounts import accounts, organizations, takeover
from crewline.store.accounts.callers import Caller
from crewline.store.accounts.organizations import Organization
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.paging import Listing
from crewline.store.records import reader
from crewline.store.rows import Account, read_account


@dataclass(slots=True)
class OrganizationMember:
    account: Account
    role: str


USERS = Listing(  # the parent is an organization
    "users",
    "p AS account, m.role",
    """
    organization_members m
    JOIN accounts a ON a.id = m.account_id JOIN profiles p ON p.id = m.account_id
    WHERE m.organization_id = parent.id AND m.role IS NOT NULL AND EXISTS (
        SELECT FROM organization_members WHERE organization_id = parent.id AND account_id = $caller)
    """,
    {"a.handle_key": str},
    reader(OrganizationMember, account=read_account),
)


async def create(db: Db, caller: Caller, name: str) -> Organization:
    if not caller.is_bootstrap_admin:
        raise denied("Only the bootstrap admin may create organizations.")
    organization_id = await db.value(
        """
        INSERT INTO organizations (name, name_key) VALUES ($name, $key)
        ON CONFLICT DO NOTHING RETURNING id
        """,
        name=name,
        key=fold(name),
    )
    if organization_id is None:
        raise taken(f"An organization named {name!r} exists. Choose another name.")
    await _add_member(db, caller, organization_id, caller.id, Role.ADMIN)
    return Organization(organization_id, name, Role.ADMIN)


async def create_user(
    db: Db,
    caller: Caller,
    handle: str,
    display_name: str | None,
    password_hash: str | None,
    organization_id: int | None,
    role: Role,
    take_over_agents: bool = False,
) -> Account:
    organization = await _lock_as_admin(db, caller, organization_id)
    user = await accounts.insert(db, handle, display_name, password_hash=password_hash)
    await _add_member(db, caller, organization.id, user.id, role)
    if take_over_agents:
        await takeover.take_over_agents(db, caller, user, organization.id)
    return user


async def add_user(
    db: Db, caller: Caller, organization_id: int, handle: str, role: Role | None
) -> Organization:
    """With a role, also changes that of a user who is already there."""
    organization = await _lock_as_admin(db, caller, organization_id)
    user = await _require_user(db, caller, handle)
    had_role = await db.value(
        """
        SELECT role FROM organization_members
        WHERE organization_id = $organization AND account_id = $user
        """,
        organization=organization.id,
        user=user.id,
    )
    role = role or had_role or Role.MEMBER
    if had_role is None:
        await _add_member(db, caller, organization.id, user.id, role)
    elif had_role != role:
        _refuse_if_built_in(user)
        await db.rows(
            """
            UPDATE organization_members SET role = $role
            WHERE organization_id = $organization AND account_id = $user
            """,
            organization=organization.id,
            user=user.id,
            role=role,
        )
        await emit(db, EventKind.ACCOUNT_CHANGED, [user.id], actor_id=caller.id)
    if user.id == caller.id:
        organization.viewer_role = role
    return organization


async def remove_user(db: Db, caller: Caller, organization_id: int, handle: str) -> Organization:
    organization = await _lock_as_admin(db, caller, organization_id)
    user = await _require_user(db, caller, handle)
    _refuse_if_built_in(user)
    values = {"organization": organization.id, "user": user.id, "caller": caller.id}
    removed = await db.column(
        """
        DELETE FROM organization_members WHERE organization_id = $organization AND owner_id = $user
        RETURNING account_id
        """,
        **values,
    )
    if not removed:
        raise wrong_state(f"@{user.handle} is not in this organization.")
    # Her colleagues no longer see her, so they are told as members of the organization.
    await emit(db, EventKind.USER_REMOVED, [user.id], scope_id=organization.id, actor_id=caller.id)
    await emit(db, EventKind.OWN_ACCOUNT_CHANGED, removed, actor_id=caller.id)
    # Channels found by identity keep their members for a return; invitations do not come back.
    await db.rows(
        """
        DELETE FROM memberships m USING channels c
        WHERE m.account_id = ANY ($removed) AND c.id = m.channel_id
            AND c.organization_id = $organization
            AND c.kind <> 'DIRECT' AND NOT coalesce(c.agent_id = ANY ($removed), false)
        """,
        removed=removed,
        **values,
    )
    await db.rows(
        """
        SELECT sync_channels(ARRAY(
            SELECT c.id FROM participants p JOIN channels c ON c.id = p.channel_id
            WHERE p.account_id = $user AND c.organization_id = $organization), $caller)
        """,
        **values,
    )
    if user.id == caller.id:
        organization.viewer_role = None
    return organization


async def _add_member(
    db: Db, caller: Caller, organization_id: int, user_id: int, role: Role
) -> None:
    """Lets a user in, with any agents and channels of an earlier stay."""
    values = {"organization": organization_id, "user": user_id, "caller": caller.id}
    admitted = await db.column(
        """
        INSERT INTO organization_members (organization_id, account_id, owner_id, role)
        SELECT $organization, id, owner_id, CASE WHEN id = owner_id THEN $role END
        FROM accounts WHERE owner_id = $user AND (id = owner_id OR organization_id = $organization)
        RETURNING account_id
        """,
        role=role,
        **values,
    )
    await emit(db, EventKind.ACCOUNT_CHANGED, admitted, actor_id=caller.id)
    await db.rows(
        """
        SELECT sync_channels(ARRAY(
            SELECT c.id FROM memberships m JOIN channels c ON c.id = m.channel_id
            WHERE m.account_id = ANY ($admitted) AND c.organization_id = $organization
            UNION
            SELECT id FROM channels WHERE membership = 'TREE' AND anchor_id = ANY ($admitted)
        ), $caller)
        """,
        admitted=admitted,
        **values,
    )
    default_channels = await db.column(
        """
        INSERT INTO memberships
        SELECT id, $user FROM channels
        WHERE organization_id = $organization AND kind = 'DEFAULT' AND access <> 'PRIVATE'
            AND NOT archived
        ON CONFLICT DO NOTHING RETURNING channel_id
        """,
        **values,
    )
    await db.rows(
        "SELECT sync_participants(id, $caller, quietly => true) FROM unnest($ids::bigint[]) id",
        ids=sorted(default_channels),
        caller=caller.id,
    )


async def require_manager(db: Db, caller: Caller, organization_id: int | None) -> None:
    """Takes no lock: it refuses early, and the write asks again."""
    _as_admin(await organizations.require(db, caller.id, organization_id))


async def _lock_as_admin(db: Db, caller: Caller, organization_id: int | None) -> Organization:
    return _as_admin(await organizations.lock(db, caller.id, organization_id))


def _as_admin(organization: Organization) -> Organization:
    organizations.require_admin(organization, "manage its users")
    return organization


async def _require_user(db: Db, caller: Caller, handle: str) -> Account:
    """Any user on the server: handles are no secret."""
    user = await accounts.require(db, caller, handle, unseen_too=True)
    if user.kind != AccountKind.USER:
        raise invalid("handle must name a user: an agent is wherever its owner made it.")
    return user


def _refuse_if_built_in(user: Account) -> None:
    """So every organization keeps an admin, and `crewline user add` keeps working."""
    if user.built_in:
        raise wrong_state(
            "@admin is built in, and stays an admin: the server's own commands act as it. "
            "It reads only the channels that it has joined."
        )
