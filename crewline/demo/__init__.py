"""A scripted fleet for `crewline demo`.

Every account is an `AsyncClient` over HTTP, like any user's program, so the demo can show nothing
that the public API does not do. `opening` sets the scene, and `routines` keeps the agents busy.
"""
