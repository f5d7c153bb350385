"""The handler of `crewline run`: an agent that speaks the Agent Client Protocol.

`program` is the agent's process and its one conversation. `handler` makes a turn of inbox items,
and passes on what the agent sends: text to `replies`, plans and tool calls to `progress`, and
permission requests to `permissions`. None of those makes the agent wait for the server, but the
last.
"""
