"""The `crewline` command.

Commands are grouped by subject, and `main` lists them. One gets a client from `credentials`, calls
it, and prints through `output`: text for people, or with `--json` the shapes of
`crewline.presentation`. It fails by raising Refusal, and adds no access rule of its own.

Agents run short commands all day, so a start must be quick. Only the module of the command that
runs is imported, and anything slow to load is imported inside the function that needs it.
"""
