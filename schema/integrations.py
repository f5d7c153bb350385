"""Linked repositories and webhooks."""

from datetime import datetime

from strawberry import ID

from crewline.core.kinds import DeliveryHealth, DeliveryKind, Forge, WebhookFormat
from crewline.schema.accounts.accounts import Account
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, id_field, input_type, output, resolved
from crewline.store.integrations import destinations, repositories, webhooks


@output()
class DeliveryFailure:
    """Work for a webhook, a browser or a forge whose last attempt failed."""

    kind: DeliveryKind = field("What was tried.")
    ref: str | None = field("The issue or pull request, for MIRROR and REF.")
    item_id: ID | None = field("The inbox item, for ITEM.")
    error: str = field("What went wrong.")
    attempts: int = field("How often it was tried.")
    failed_at: datetime = field("When it last failed.")
    next_attempt_at: datetime | None = field("Null once given up: only `retryDeliveries` helps.")


@output()
class DeliveryStatus:
    """How sending to a webhook, a browser or a forge is going."""

    health: DeliveryHealth = field("In one word.")
    problem: str | None = field("What is wrong, if it is FAILING or WRONG_KEY.")
    last_success_at: datetime | None = field("When it last took a request.")
    waiting_count: int = field("How many items or comments are still to be sent.")
    failure_count: int = field("How many failures there are in all.")
    failures: list[DeliveryFailure] = field("The latest 20, newest first.", metadata={"size": 3})


@output()
class LinkedRepository:
    """A repository whose refs are looked up for its organization's boards."""

    id: ID = id_field()
    organization_id: ID = field("Whose link it is.")
    forge: Forge = field("What hosts it.")
    repository: str = field("owner/name, in lower case.")
    base_url: str = field("The forge's home page.")
    mirror_asks: bool = field("Whether asks with a ref in it are published there as comments.")
    moved_to: str | None = field("owner/name now, if it was renamed or transferred.")
    warnings: list[str] = field("What limits it, such as a weak token, and how to mend that.")

    @resolved(DeliveryStatus | None)
    @staticmethod
    def status(
        root: repositories.LinkedRepository, info: Info
    ) -> Loaded[destinations.DeliveryStatus]:
        """Only for the organization's admins."""
        return info.context.load(destinations.statuses, root.id)


@output()
class Webhook:
    """A URL that an account's inbox items are sent to."""

    id: ID = id_field()
    account: Account = field("Whose inbox.")
    format: WebhookFormat = field("What is sent.")
    mentions: bool = field("Whether it gets mentions, replies and direct messages too.")
    origin: str = field("The URL's scheme and host. The rest is often secret, and never shown.")
    label: str | None = field("Tells it from others with the same origin.")
    created_at: datetime = field("When it was added.")

    @resolved(DeliveryStatus | None)
    @staticmethod
    def status(root: webhooks.Webhook, info: Info) -> Loaded[destinations.DeliveryStatus]:
        """Null only if it has just been deleted."""
        return info.context.load(destinations.statuses, root.id)


@output()
class NewWebhook:
    """A webhook that was just added."""

    id: ID = id_field()
    secret: str = field("Verifies its Standard Webhooks signatures. It is shown only now.")


@input_type
class LinkRepositoryInput:
    """A repository to link."""

    forge: Forge = field("What hosts it.")
    repository: str = field("owner/name.")
    token: str = field("An access token of the forge. It is never shown again.")
    base_url: str | None = field("The home page of a self-hosted forge.", default=None)
    mirror_asks: bool = field(
        "Publishes each new ask with a ref in it as a comment, even from a private channel.",
        default=False,
    )
    organization_id: ID | None = field("Needed if the caller is in several.", default=None)
