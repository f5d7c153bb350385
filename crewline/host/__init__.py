"""`crewline run` and `listen`: programs that turn an inbox into turns of a handler.

`loop` is what they share. It holds a `lease` on the server, so that no other machine handles the
same items, and `processes` sees to it that no handler outlives its host. An item is acknowledged
when its turn is done, and set aside when it keeps failing.

`shell` is the handler of `listen`. `acp` is that of `run`, and alone imports the Agent Client
Protocol's SDK. `tool_calls` words a permission request, for any coding agent.
"""

# Every reply wakes the agent that it answers, so two need a way to end their exchange.
SILENCE = "NO_REPLY"
