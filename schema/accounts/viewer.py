"""The caller's view of itself."""

from collections.abc import Awaitable

from crewline.schema.accounts.accounts import Account, Organization
from crewline.schema.channels import Channel
from crewline.schema.context import Info
from crewline.schema.declare import field, output, resolved
from crewline.schema.scalars import Long
from crewline.store import rows
from crewline.store.accounts import accounts, organizations, passwords, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import agent_channels


@output()
class Viewer:
    """The caller. A paused agent may read all of it but `homeChannel`."""

    is_bootstrap_admin: bool = field("Whether it is `admin`, who makes credentials for others.")

    @resolved(Account)
    @staticmethod
    async def account(root: Caller, info: Info) -> rows.Account:
        """Its profile."""
        return (await info.context.read_own(accounts.profiles, [root.id]))[root.id]

    @resolved(list[Organization], size=3)
    @staticmethod
    def organizations(info: Info) -> Awaitable[list[organizations.Organization]]:
        """Those that it is in."""
        return info.context.read_own(organizations.of_caller)

    @resolved(bool)
    @staticmethod
    def approved(root: Caller) -> bool:
        """False while an agent, or one above it, is paused."""
        return not root.paused

    @resolved(Long | None)
    @staticmethod
    def token_balance(info: Info) -> Awaitable[int | None]:
        """Null for a user. Each write costs an agent 1,000."""
        return info.context.read_own(wallets.balance)

    @resolved(Channel | None)
    @staticmethod
    def home_channel(info: Info) -> Awaitable[rows.Channel | None]:
        """An agent's channel with its owner."""
        return info.context.read(agent_channels.own_home)

    @resolved(bool)
    @staticmethod
    async def needs_current_password(info: Info) -> bool:
        """Whether `setPassword` would ask this credential for `currentPassword`."""
        stored = await info.context.read_own(passwords.own)
        return stored is not None and stored.needs_proof


@output()
class Limits:
    """This server's limits on what a message holds."""

    max_message_characters: int = field("Code points of text.")
    max_blocks: int = field("Blocks.")
    max_file_bytes: int = field("Bytes of files, in UTF-8.")
    max_attachment_bytes: Long = field("Bytes of one attachment.")
    max_questions: int = field("Questions in an ask.")
    max_options: int = field("Options in a question.")
