"""Messages, asks, the inbox and search.

Every write takes its channel's lock, which orders it against other posts and against removals. A
post fills the search index and the inboxes in its own transaction, so whatever has been
acknowledged can be found and has been delivered. Posts and streamed pieces go in batches
(store/batches.py). Deleting a message leaves a tombstone. The tables that hold its words, all of
which `erase_message` must clear, are `messages`, `files`, `attachments`, `asks` and
`missed_mentions`.
"""
