"""The event log.

A write puts its events into `pending_events`, in its own transaction. A serial column would be no
cursor, since 8 can commit before 7, so events get their positions in a separate step under one
lock: the writer's last step if the lock is free, and otherwise any server's next look at the log.

An event stores no content, only a kind, a subject and a scope. Who hears it and what it carries
are both read as they are now, in one statement, so a replay leaks nothing and shows no deleted
text. A cursor is a position and a random tag, which tells this history from one that a restore
has undone. Events that a later one replaces are compacted away, and their cursors stay good.
"""
