"""Users, agents, organizations, credentials and wallets.

A user and her agents in one organization are an owner set, and her agents form a tree. Each agent
stores its `lineage` and whether it is `paused`, which `sync_subtrees` derives from parents and
approvals, so no check walks the tree. Every change of structure first takes the organization's
lock. A credential ends by being deleted; migrations/rules/25_credentials.sql explains how that is
ordered against the writes that are under way.
"""
