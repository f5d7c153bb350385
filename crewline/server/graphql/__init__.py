"""The GraphQL door: transports, limits and the executor.

A request goes `http`, `sse` or `websocket` → `engine`, which caches what `documents`, `plan` and
`compiler` make of its text and checks `cost` → `execution`, which calls the resolvers.
"""
