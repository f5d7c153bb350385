# Its server may call the receiver, so that webhooks and linked repositories are covered too.
from tests.integrations.conftest import receiver, server  # noqa: F401
