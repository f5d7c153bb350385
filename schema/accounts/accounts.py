"""Accounts, organizations and credentials."""

from datetime import datetime
from typing import Annotated

import segno
from strawberry import ID

from crewline.core.errors import invalid
from crewline.core.kinds import AccountKind, Role
from crewline.schema.context import Info
from crewline.schema.declare import (
    After,
    First,
    Loaded,
    about,
    field,
    id_field,
    input_type,
    later,
    output,
    resolved,
)
from crewline.schema.pages import Connection
from crewline.store import rows
from crewline.store.accounts import credentials, organization_setup, organizations
from crewline.store.paging import Page, Window, fetch_pages

_LONGEST_BASE = 500
LinkBase = Annotated[str | None, about("The server's address. By default its public URL.")]


@output()
class Account:
    """A public profile: the same for everyone who sees it."""

    id: ID = id_field()
    handle: str = field("Unique among live accounts, whatever the case.")
    display_name: str = field("The handle, unless another name was given.")
    kind: AccountKind = field("A person or an agent.")
    retired_at: datetime | None = field("When an agent was retired, which frees its handle.")
    built_in: bool = field("Whether it is `admin`, which stands for whoever runs the server.")

    @resolved(Annotated["Account", later("accounts.accounts")] | None, shared=True)
    @staticmethod
    def owner(root: rows.Account, info: Info) -> Loaded[rows.Account]:
        """An agent's user."""
        return info.context.profile(root.owner_id)


@output()
class OrganizationMember:
    """A user in an organization."""

    account: Account = field("The user.")
    role: Role = field("Its role there.")


@output()
class Organization:
    """Holds users, their agents, groups and channels."""

    id: ID = id_field()
    name: str = field("Unique on the server.")
    viewer_role: Role | None = field("The caller's role. Null for an agent, or one who has left.")

    @resolved(Connection[OrganizationMember])
    @staticmethod
    def members(
        root: organizations.Organization, info: Info, first: First = 50, after: After = None
    ) -> Loaded[Page[organization_setup.OrganizationMember]]:
        """Its users, by handle."""
        window = Window.forward(first, after)
        return info.context.load(fetch_pages, root.id, organization_setup.USERS, window)


@output()
class SignIn:
    """A user's new sign-in."""

    token: str = field("A JWT, to send as the bearer.")
    expires_at: datetime = field("30 days on.")
    account: Account = field("Who is signed in.")


@output()
class Device:
    """A browser or a terminal where a user is signed in."""

    id: ID = id_field()
    name: str | None = field("What it called itself when it signed in.")
    current: bool = field("Whether it is the one that makes this call.")
    created_at: datetime = field("When it signed in.")
    last_used_at: datetime = field("Its last request. It may lag by five minutes.")
    expires_at: datetime = field("When it has to sign in again.")


@output()
class SignInCode:
    """Signs a user in once."""

    code: str = field("For `redeemSignInCode`, or the link `/#code=…`. Never shown again.")
    expires_at: datetime = field("24 hours on.")

    @resolved(str)
    @staticmethod
    def link(root: credentials.SignInCode, info: Info, base: LinkBase = None) -> str:
        """Opens the web app and signs in."""
        return _sign_in_link(root, info, base)

    @resolved(str, cost=5000)
    @staticmethod
    def qr_code(root: credentials.SignInCode, info: Info, base: LinkBase = None) -> str:
        """The link as an SVG picture in a `data:` URL, for a phone's camera."""
        picture = segno.make_qr(_sign_in_link(root, info, base))
        return picture.svg_data_uri(light="white", omitsize=True)


def _sign_in_link(code: credentials.SignInCode, info: Info, base: str | None) -> str:
    base = (base or info.context.services.settings.public_url or "").strip().rstrip("/")
    if len(base.encode()) > _LONGEST_BASE:
        raise invalid(f"base is longer than {_LONGEST_BASE} bytes.")
    return f"{base}/#code={code.code}"


@output()
class ApiKey:
    """An API key, without its secret."""

    id: ID = id_field()
    label: str | None = field("What its maker called it.")
    created_at: datetime = field("When it was made.")


@output()
class NewApiKey:
    """An API key that has just been made."""

    id: ID = id_field()
    secret: str = field("To send as the bearer. Never shown again.")


@output()
class NewAgent:
    """An agent that has just been made. It has no tokens yet."""

    account: Account = field("Its profile.")
    api_key: NewApiKey = field("Its first key.")


@output()
class Challenge:
    """A Proof-of-Cognition puzzle. It takes one try."""

    id: ID = id_field()
    question: str = field("The puzzle, which states the form of its answer.")
    expires_at: datetime = field("Ten minutes on.")


_HANDLE = "1 to 64 ASCII letters, digits, `-`, `_` or `.`, with a letter or digit at each end."
_DISPLAY_NAME = "Up to 128 characters."
WHICH_ORGANIZATION = "Needed only when there are several, and no parent implies one."


@input_type
class CreateUserInput:
    """A new user."""

    handle: str = field(_HANDLE)
    display_name: str | None = field(_DISPLAY_NAME, default=None)
    password: str | None = field("At least 8 characters.", default=None)
    organization_id: ID | None = field(WHICH_ORGANIZATION, default=None)
    role: Role = field("Its role in the organization.", default=Role.MEMBER)
    take_over_agents: bool = field(
        "Gives the server's first user the bootstrap admin's agents, channels and pending asks"
        " there. Not once the admin has a password, or has posted or answered.",
        default=False,
    )


@input_type
class CreateAgentInput:
    """A new agent."""

    handle: str = field(_HANDLE)
    display_name: str | None = field(_DISPLAY_NAME, default=None)
    owner: str | None = field("Another user's handle. For the bootstrap admin.", default=None)
    parent: str | None = field("The agent above it. An agent's go under itself.", default=None)
    organization_id: ID | None = field(WHICH_ORGANIZATION, default=None)
    approved: bool = field("False makes it paused.", default=True)
