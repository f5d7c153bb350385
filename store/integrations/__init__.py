"""Webhooks, push subscriptions and linked repositories.

All are destinations, whose secrets are encrypted with a key that the database never holds.
Triggers put work for them into the outbox, in the transaction of its cause. A job holds no text:
crewline/jobs reads that, and checks access, at the moment of sending.
"""
