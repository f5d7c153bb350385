"""SQL query functions, `(db, caller, ...) -> typed rows`, in one package a subject.

The store knows nothing of GraphQL. Each read checks access in its own SQL, with the rules in
migrations/rules/20_access.sql, and gives the same result for what is hidden as for what is missing.
Each write runs in one transaction that its caller opens and commits. It takes its locks in the
order that docs/architecture.md gives, emits its events, and charges an agent last.
"""
