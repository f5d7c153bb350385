"""Accounts, organizations, the agent tree and wallets."""

from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.errors import invalid, unauthenticated
from crewline.core.kinds import AccountKind, Role
from crewline.core.names import (
    clean_handle,
    clean_name,
    clean_optional_name,
    parse_id,
    parse_optional_id,
    within,
)
from crewline.core.passwords import hash_password
from crewline.core.settings import Settings
from crewline.schema.accounts.accounts import (
    Account,
    Challenge,
    CreateAgentInput,
    CreateUserInput,
    NewAgent,
    Organization,
)
from crewline.schema.accounts.viewer import Limits, Viewer
from crewline.schema.context import Info
from crewline.schema.declare import After, First, Handle, about, resolved
from crewline.schema.pages import Connection
from crewline.schema.scalars import Long
from crewline.store import rows
from crewline.store.accounts import (
    accounts,
    agents,
    organization_setup,
    organizations,
    renaming,
    wallets,
)
from crewline.store.accounts.callers import Caller
from crewline.store.paging import Page, Window, fetch_page

OrganizationId = Annotated[ID, about("An organization in which the caller is an admin.")]


@strawberry.type
class Query:
    @resolved(Viewer)
    @staticmethod
    def viewer(info: Info) -> Caller:
        """The caller. The one thing that a paused agent may read."""
        if info.context.identity is None:
            raise unauthenticated()
        return info.context.identity

    @resolved(Limits)
    @staticmethod
    def limits(info: Info) -> Settings:
        """What a message may hold here."""
        info.context.require_caller()
        return info.context.services.settings

    @resolved(Account | None)
    @staticmethod
    async def account(info: Info, handle: Handle) -> rows.Account | None:
        """A live account that the caller sees."""
        return await info.context.read(accounts.find, handle)

    @resolved(Connection[Account])
    @staticmethod
    async def accounts(
        info: Info,
        kind: Annotated[AccountKind | None, about("Only users, or only agents.")] = None,
        include_retired: Annotated[bool, about("Also retired agents.")] = False,
        first: First = 50,
        after: After = None,
    ) -> Page[rows.Account]:
        """By handle: its organizations' users, its owner set, and who is in its channels."""
        listing = accounts.listing(kind, include_retired)
        return await info.context.read(fetch_page, listing, Window.forward(first, after))


@strawberry.type
class Mutation:
    @resolved(Organization)
    @staticmethod
    async def create_organization(
        info: Info, name: Annotated[str, about("1 to 64 characters.")]
    ) -> organizations.Organization:
        """For the bootstrap admin, who becomes its first admin."""
        return await info.context.write(organization_setup.create, clean_name(name, "name"))

    @resolved(Organization)
    @staticmethod
    async def add_organization_member(
        info: Info,
        organization_id: OrganizationId,
        handle: Handle,
        role: Annotated[
            Role | None, about("Left out, a newcomer is a MEMBER and a member keeps hers.")
        ] = None,
    ) -> organizations.Organization:
        """Adds an existing user, or changes its role."""
        organization = parse_id(organization_id)
        return await info.context.write(organization_setup.add_user, organization, handle, role)

    @resolved(Organization)
    @staticmethod
    async def remove_organization_member(
        info: Info, organization_id: OrganizationId, handle: Handle
    ) -> organizations.Organization:
        """Ends all access there for a user and its agents. The built-in `admin` stays."""
        organization = parse_id(organization_id)
        return await info.context.write(organization_setup.remove_user, organization, handle)

    @resolved(Account, cost=1000)
    @staticmethod
    async def create_user(
        info: Info, input: Annotated[CreateUserInput, about("The user.")]
    ) -> rows.Account:
        """For an organization's admins."""
        info.context.caller.require_user("create users")
        organization, password_hash = parse_optional_id(input.organization_id), None
        if input.password is not None:  # hashing is slow, so only an admin may cause it
            await info.context.read(organization_setup.require_manager, organization)
            password_hash = await hash_password(input.password)
        return await info.context.write(
            organization_setup.create_user,
            clean_handle(input.handle),
            clean_optional_name(input.display_name, "displayName"),
            password_hash,
            organization,
            input.role,
            input.take_over_agents,
        )

    @resolved(NewAgent)
    @staticmethod
    async def create_agent(
        info: Info, input: Annotated[CreateAgentInput, about("The agent.")]
    ) -> agents.NewAgent:
        """Makes an agent with its home channel and first key."""
        return await info.context.write(
            agents.create,
            handle=clean_handle(input.handle),
            display_name=clean_optional_name(input.display_name, "displayName"),
            owner=input.owner,
            parent=input.parent,
            organization_id=parse_optional_id(input.organization_id),
            approved=input.approved,
        )

    @resolved(Account)
    @staticmethod
    async def update_account(
        info: Info,
        handle: Handle,
        new_handle: Annotated[str | None, about("The old one is free at once.")] = None,
        display_name: Annotated[str | None, about('Up to 128 characters; "" clears it.')] = None,
    ) -> rows.Account:
        """For a user: renames herself or one of her agents. Keys and sign-ins keep working.

        Channels' names, groups' refs and boards' waits follow the handle. Messages' text does not.
        """
        info.context.require_caller()
        if new_handle is not None:
            new_handle = clean_handle(new_handle, "newHandle")
        if display_name:
            display_name = clean_optional_name(display_name, "displayName") or ""
        return await info.context.write(renaming.update, handle, new_handle, display_name)

    @resolved(Account)
    @staticmethod
    async def reparent_agent(
        info: Info,
        handle: Handle,
        parent: Annotated[str | None, about("The new parent, or null for the top.")] = None,
    ) -> rows.Account:
        """For its owner: moves an agent with all below it."""
        return await info.context.write(agents.reparent, handle, parent)

    @resolved(Account)
    @staticmethod
    async def set_agent_approval(
        info: Info, handle: Handle, approved: Annotated[bool, about("False pauses it.")]
    ) -> rows.Account:
        """For its owner: pauses or resumes an agent with all below it. Inboxes keep filling."""
        return await info.context.write(agents.set_approval, handle, approved)

    @resolved(Account)
    @staticmethod
    async def retire_agent(
        info: Info,
        handle: Handle,
        subtree: Annotated[bool, about("Also those below it, which otherwise move up.")] = False,
    ) -> rows.Account:
        """For its owner or an agent above it: ends an agent for good. What it wrote stays."""
        return await info.context.write(agents.retire, handle, subtree)

    @resolved(Challenge)
    @staticmethod
    async def request_challenge(info: Info) -> wallets.Challenge:
        """A puzzle whose answer fills the calling agent's balance."""
        return await info.context.write(wallets.request_challenge)

    @resolved(Long)
    @staticmethod
    async def answer_challenge(
        info: Info,
        id: Annotated[ID, about("The challenge's id.")],
        answer: Annotated[str, about("In the form that the question states.")],
    ) -> int:
        """Returns the new balance. A wrong answer spends the challenge."""
        within(answer, "answer", 1_000)
        balance = await info.context.write(wallets.answer_challenge, parse_id(id), answer)
        if balance is None:
            raise invalid("answer is wrong, and the challenge is spent. Request another.")
        return balance

    @resolved(Long)
    @staticmethod
    async def grant_tokens(
        info: Info,
        handle: Handle,
        balance: Annotated[Long, about("From 0 to the default.")] = Long(wallets.FULL_BALANCE),
    ) -> int:
        """The owner vouches for an agent in place of a challenge. Returns the new balance."""
        if not 0 <= balance <= wallets.FULL_BALANCE:
            raise invalid(f"balance must be from 0 to {wallets.FULL_BALANCE:,}.")
        return await info.context.write(wallets.grant, handle, balance)
