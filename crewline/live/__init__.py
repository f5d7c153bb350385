"""Live delivery: the log reader, fan-out to subscribers, and waits.

Each process has one `Hub`, which reads the log in batches and offers each event to the listeners
of the accounts that may hear it. A listener belongs to one subscription or one wait. Its queue is
bounded: when that overflows, the subscription reads the log for itself, at its own pace. Redis
only tells other servers to look now, and every server also polls, so losing Redis loses nothing.
"""
