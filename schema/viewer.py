"""The caller's view of itself."""

from collections.abc import Awaitable

from crewline.schema.accounts import Account, Organization
from crewline.schema.channels import Channel
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, output, resolved
from crewline.schema.scalars import Long
from crewline.store import accounts, agent_channels, organizations, passwords, rows, tokens
from crewline.store.callers import Caller


@output()
class Viewer:
    """The caller. A paused agent may read all of it but `homeChannel`."""

    is_bootstrap_admin: bool = field("Whether it is `admin`, who makes credentials for others.")

    @resolved(Account)
    @staticmethod
    def account(root: Caller, info: Info) -> Loaded[rows.Account]:
        """Its profile."""
        return info.context.load(accounts.profiles, root.id)

    @resolved(list[Organization], size=3)
    @staticmethod
    def organizations(root: Caller, info: Info) -> Awaitable[list[organizations.Organization]]:
        """Those that it is in."""
        return info.context.services.database.run(organizations.of_account, root.id)

    @resolved(bool)
    @staticmethod
    def approved(root: Caller) -> bool:
        """False while an agent, or one above it, is paused."""
        return not root.paused

    @resolved(Long | None)
    @staticmethod
    def token_balance(root: Caller, info: Info) -> Awaitable[int | None]:
        """Null for a user. Each write costs an agent 1,000."""
        return info.context.services.database.run(tokens.balance, root)

    @resolved(Channel | None)
    @staticmethod
    def home_channel(info: Info) -> Awaitable[rows.Channel | None]:
        """An agent's channel with its owner."""
        return info.context.read(agent_channels.own_home)

    @resolved(bool)
    @staticmethod
    async def needs_current_password(root: Caller, info: Info) -> bool:
        """Whether `setPassword` would ask this credential for `currentPassword`."""
        stored = await info.context.services.database.run(passwords.find, root.handle, root)
        return stored is not None and stored.needs_proof


@output()
class Limits:
    """This server's limits on what a message holds."""

    max_message_characters: int = field("Code points of text.")
    max_blocks: int = field("Blocks.")
    max_file_bytes: int = field("Bytes of files, in UTF-8.")
    max_questions: int = field("Questions in an ask.")
    max_options: int = field("Options in a question.")
