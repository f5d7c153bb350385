"""Groups, channels, members and topics.

`memberships` records who was put into a channel. Who takes part also depends on owners, the agent
tree and the organization, so `sync_participants` derives the table `participants` from all of
these. A check of access is then one key lookup, and every way in or out emits the same events.
"""
