"""The MCP tools.

A tool is a function whose docstring and parameters are what the model reads (`declare`). It calls
the Python client, which the server has connected to its own GraphQL engine as the caller, so the
tools add no access rule of their own. Their replies come from `crewline.presentation`, and say
what to do next where a model would not know. `repeats` makes a call that a client reissues post
only once, and `transport` speaks the protocol.
"""
