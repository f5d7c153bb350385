"""GraphQL types and inputs, and the request context."""
