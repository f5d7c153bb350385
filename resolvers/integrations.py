"""Linked repositories, webhooks and their failures."""

from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.addresses import clean_url
from crewline.core.forges import clean_base_url, clean_repository, clean_token
from crewline.core.kinds import WebhookFormat
from crewline.core.names import clean_optional_name, parse_id, parse_optional_id
from crewline.core.ntfy import clean_topic_url
from crewline.schema.context import Info
from crewline.schema.declare import Handle, InOrganization, about, resolved
from crewline.schema.integrations import LinkedRepository, LinkRepositoryInput, NewWebhook, Webhook
from crewline.store.integrations import destinations, repositories, webhooks

WebhookId = Annotated[ID, about("A webhook's id.")]
Label = Annotated[str | None, about("Up to 64 characters that tell it from others.")]
Mentions = Annotated[
    bool, about("Whether NTFY or SLACK also gets mentions, replies and direct messages.")
]


@strawberry.type
class Query:
    @resolved(list[LinkedRepository])
    @staticmethod
    async def linked_repositories(
        info: Info, organization_id: InOrganization = None
    ) -> list[repositories.LinkedRepository]:
        """Those of the caller's organizations, by name."""
        return await info.context.read(repositories.list_all, parse_optional_id(organization_id))

    @resolved(list[Webhook])
    @staticmethod
    async def webhooks(
        info: Info, handle: Annotated[str | None, about("Only this account's.")] = None
    ) -> list[webhooks.Webhook]:
        """The caller's own and its agents', by handle."""
        return await info.context.read(webhooks.list_all, handle)


@strawberry.type
class Mutation:
    @resolved(LinkedRepository)
    @staticmethod
    async def link_repository(
        info: Info, input: Annotated[LinkRepositoryInput, about("The repository.")]
    ) -> repositories.LinkedRepository:
        """For an organization's admin. Linking it again replaces its token and `mirrorAsks`.

        The token is tried in the background: see `status`.
        """
        info.context.require_caller()
        networks = info.context.services.settings.allowed_networks
        return await info.context.write(
            repositories.link,
            parse_optional_id(input.organization_id),
            input.forge,
            clean_repository(input.repository),
            clean_base_url(input.forge, input.base_url, networks),
            clean_token(input.token),
            input.mirror_asks,
        )

    @resolved(bool)
    @staticmethod
    async def unlink_repository(info: Info, id: Annotated[ID, about("The link's id.")]) -> bool:
        """Forgets its token and its refs' facts. Comments on the forge stay as they are."""
        return await info.context.write(repositories.unlink, parse_id(id))

    @resolved(NewWebhook)
    @staticmethod
    async def create_webhook(
        info: Info,
        handle: Handle,
        url: Annotated[str, about("Where to POST.")],
        format: Annotated[WebhookFormat, about("What to send.")] = WebhookFormat.STANDARD,
        mentions: Mentions = False,
        label: Label = None,
    ) -> webhooks.NewWebhook:
        """Sends the new inbox items of the caller, or of one of its agents, to a URL."""
        info.context.require_caller()
        networks = info.context.services.settings.allowed_networks
        if format == WebhookFormat.NTFY:
            address = clean_topic_url(url, networks)
        else:
            address = clean_url(url, "url", networks)
        label = clean_optional_name(label, "label", 64)
        return await info.context.write(webhooks.create, handle, address, format, mentions, label)

    @resolved(str | None)
    @staticmethod
    async def set_webhook_label(info: Info, id: WebhookId, label: Label = None) -> str | None:
        """For a user. A blank one clears it. Returns the new label."""
        label = clean_optional_name(label, "label", 64)
        return await info.context.write(webhooks.set_label, parse_id(id), label)

    @resolved(bool)
    @staticmethod
    async def set_webhook_mentions(info: Info, id: WebhookId, mentions: Mentions) -> bool:
        """For a NTFY or SLACK webhook. Returns the new setting."""
        return await info.context.write(webhooks.set_mentions, parse_id(id), mentions)

    @resolved(bool)
    @staticmethod
    async def delete_webhook(info: Info, id: WebhookId) -> bool:
        """Also drops what was still to be sent to it."""
        return await info.context.write(webhooks.delete, parse_id(id))

    @resolved(bool)
    @staticmethod
    async def test_webhook(info: Info, id: WebhookId) -> bool:
        """Queues a test message. Its `status` shows how that went."""
        return await info.context.write(webhooks.send_test, parse_id(id))

    @resolved(int)
    @staticmethod
    async def retry_deliveries(
        info: Info, id: Annotated[ID, about("A webhook's or a linked repository's id.")]
    ) -> int:
        """Tries its failures again now, and returns how many. A link also rereads its refs."""
        return await info.context.write(destinations.retry, parse_id(id))
