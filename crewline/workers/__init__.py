"""Background work that any number of servers may run at once."""
