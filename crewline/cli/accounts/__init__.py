"""Commands for signing in, and for people, agents, their keys and their tokens.

`user`, `agent` and `key` are for administration: where no account is named they use the server's
local socket, so that the first user and agent can be made before any credential exists.
"""
