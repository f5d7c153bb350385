"""`crewline connect`: a coding agent that its owner also drives at the terminal.

`installation` adds the MCP server and hooks to a project's settings, in the form that `programs`
gives. Each hook runs `hook`, which only notes what the session is doing, in the files of `state`:
it loads no client and waits for no server. One `watcher` process for each connected folder takes
it from there. It keeps the presence, withdraws leftover asks, and in `turns` wakes an idle session.

A prompt is put to the owner by `relay`, in the words of `prompts`. Claude Code shows its own
dialog while a hook waits. Codex does not, so `codex_server` joins its session as a second client.
Before an edit, `leases` asks the server whether another account holds the file.
"""
