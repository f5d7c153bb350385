"""Web Push."""

from datetime import datetime

from strawberry import ID

from crewline.core import web_push
from crewline.core.addresses import clean_url, origin_of
from crewline.core.errors import invalid
from crewline.core.kinds import InboxReason
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, id_field, input_type, output, resolved
from crewline.schema.integrations import DeliveryStatus
from crewline.store.integrations import destinations, push_subscriptions

_MOST_ACTIONS = 20


@output()
class PushSubscription:
    """A signed-in browser that its user's inbox items are pushed to."""

    id: ID = id_field()
    reasons: list[InboxReason] = field("Which items.")
    expires_at: datetime = field("When its sign-in ends, and it with that.")

    @resolved(DeliveryStatus | None)
    @staticmethod
    def status(
        root: push_subscriptions.PushSubscription, info: Info
    ) -> Loaded[destinations.DeliveryStatus]:
        """Null only if it has just ended."""
        return info.context.load(destinations.statuses, root.id)


@input_type
class PushSubscriptionInput:
    """What a browser's `PushSubscription.toJSON()` gives, and what to send there."""

    endpoint: str = field("Its URL at the push service. It is never shown again.")
    p256dh: str = field("Its public key, in base64url.")
    auth: str = field("Its authentication secret, in base64url.")
    reasons: list[InboxReason] = field("Which items. ASK includes what an author adds to an ask.")
    max_actions: int = field("How many buttons a notification can have there.", default=0)

    def checked(self, allowed_networks: str) -> push_subscriptions.SubscriptionDraft:
        url = clean_url(self.endpoint, "endpoint", allowed_networks)
        web_push.check_keys(self.p256dh, self.auth)
        if not self.reasons:
            raise invalid("reasons must not be empty. To get nothing, call unsubscribeFromPush.")
        if not 0 <= self.max_actions <= _MOST_ACTIONS:
            raise invalid(f"maxActions must be between 0 and {_MOST_ACTIONS}.")
        return push_subscriptions.SubscriptionDraft(
            {"url": str(url), "origin": origin_of(url), "p256dh": self.p256dh, "auth": self.auth},
            list(dict.fromkeys(self.reasons)),
            self.max_actions,
        )
