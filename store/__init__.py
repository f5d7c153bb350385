"""SQL query functions, `(db, caller, ...) -> typed rows`, one module a concept."""
