"""Background work, which every server process runs.

Jobs are found by polling PostgreSQL, and each is done under a row lock or a lease, so that it
happens once however many servers run, and another takes over when one dies. `scheduled` does what
falls due with time, `reindexer` brings search words up to date, and `outbox` calls other services.
"""
