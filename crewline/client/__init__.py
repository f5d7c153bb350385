"""The Python client, on which the command line, the MCP tools and the demo are built too.

Users import `Client` or `AsyncClient` from `crewline`. The calls are written once, in
`asynchronous`; `scripts/generate` derives `synchronous` from that, and `types` and `operations`
from the GraphQL files here. A call builds a typed request, a session retries it where that is
safe, and a transport carries it: over HTTP, or inside the server for MCP. The modules at this
level make no calls. They hold what both clients share, such as channel names, drafts and results.

Short commands load the blocking client, so nothing that it imports may be slow to load.
"""
