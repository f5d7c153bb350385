"""The GraphQL transports, limits and executor.

Strawberry defines the schema, and graphql-core parses and validates. Their executors decide again
for every value what its field calls for, which costs several times all the rest of a request, so
this package plans each document once and keeps the plan.

A request goes `http`, `sse` or `websocket` → `engine`, which caches what `documents`, `plan` and
`compiler` make of its text and checks `cost` → `execution`, which calls the resolvers.

A property test holds its data and errors equal to graphql-core's. Store rows stand in for the
Strawberry types, and a plain field is one `getattr`. All the rows of a field get the same `info`
and argument objects, so do not change them; `info.path` is not set. `is_type_of` must not be async.
Field extensions run, but schema extensions do not.
"""
