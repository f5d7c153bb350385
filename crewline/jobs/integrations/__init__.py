"""The jobs of the outbox: calls to forges, webhooks and push services."""
