"""The jobs of the outbox: calls to forges and webhooks."""
