"""The ASGI application, its GraphQL engine and the embedded PostgreSQL."""
