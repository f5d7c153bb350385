"""Which organization a request acts in, and its lock.

Every change of structure in an organization (users, the agent tree, groups, channels, members)
first takes its lock through `lock`. That is what keeps names unique and trees free of cycles.
"""

from dataclasses import dataclass

from crewline.core.errors import denied, invalid, not_found, wrong_state
from crewline.core.kinds import Role
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db


@dataclass(slots=True)
class Organization:
    id: int
    name: str
    viewer_role: str | None


async def of_account(db: Db, account_id: int) -> list[Organization]:
    records = await db.rows(
        """
        SELECT o.id, o.name, m.role AS viewer_role
        FROM organization_members m JOIN organizations o ON o.id = m.organization_id
        WHERE m.account_id = $account ORDER BY o.id
        """,
        account=account_id,
    )
    return [Organization(**record) for record in records]


async def of_caller(db: Db, caller: Caller) -> list[Organization]:
    return await of_account(db, caller.id)


async def require(
    db: Db, account_id: int, named: int | None, implied: int | None = None
) -> Organization:
    """The account's organization that is named, implied by a parent, or its only one."""
    own = await of_account(db, account_id)
    wanted = named or implied or _only(own).id
    found = next((one for one in own if one.id == wanted), None)
    if found is None:
        raise not_found("The organization")
    if implied not in (None, wanted):
        raise invalid("organizationId is not the parent's organization. Leave it out.")
    return found


async def lock(
    db: Db, account_id: int, named: int | None, implied: int | None = None
) -> Organization:
    """Like `require`, and locks it. An outsider never gets as far as the lock."""
    wanted = (await require(db, account_id, named, implied)).id
    await db.rows("SELECT FROM organizations WHERE id = $id FOR NO KEY UPDATE", id=wanted)
    return await require(db, account_id, wanted)


def require_admin(organization: Organization, action: str) -> None:
    if organization.viewer_role != Role.ADMIN:
        raise denied(f"Only an organization's admin may {action}.")


def _only(organizations: list[Organization]) -> Organization:
    if not organizations:
        raise wrong_state("The account is in no organization. An admin must add its user to one.")
    if len(organizations) > 1:
        choices = ", ".join(f"{one.id} ({one.name})" for one in organizations)
        raise invalid(f"organizationId is needed, since there are several: {choices}.")
    return organizations[0]
