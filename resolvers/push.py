"""Web Push, for the sign-in that calls."""

from typing import Annotated

import strawberry

from crewline.schema.context import Info
from crewline.schema.declare import about, resolved
from crewline.schema.push import PushSubscription, PushSubscriptionInput
from crewline.store.integrations import push_subscriptions


@strawberry.type
class Query:
    @resolved(str)
    @staticmethod
    async def push_public_key(info: Info) -> str:
        """The `applicationServerKey` for a browser to subscribe with, in base64url."""
        return await info.context.read(push_subscriptions.public_key)

    @resolved(PushSubscription | None)
    @staticmethod
    async def push_subscription(info: Info) -> push_subscriptions.PushSubscription | None:
        """That of the caller's sign-in."""
        return await info.context.read(push_subscriptions.find)


@strawberry.type
class Mutation:
    @resolved(PushSubscription)
    @staticmethod
    async def subscribe_to_push(
        info: Info, input: Annotated[PushSubscriptionInput, about("The browser.")]
    ) -> push_subscriptions.PushSubscription:
        """Pushes new inbox items to a browser until this sign-in ends. A repeat replaces it."""
        info.context.require_caller()
        draft = input.checked(info.context.services.settings.allowed_networks)
        return await info.context.write(push_subscriptions.subscribe, draft)

    @resolved(bool)
    @staticmethod
    async def unsubscribe_from_push(info: Info) -> bool:
        """False if this sign-in had no push subscription."""
        return await info.context.write(push_subscriptions.unsubscribe)

    @resolved(bool)
    @staticmethod
    async def test_push(info: Info) -> bool:
        """Queues a test notification. The subscription's `status` shows how that went."""
        return await info.context.write(push_subscriptions.send_test)
