"""The fault run: whether anything is lost, repeated or leaked while processes die and freeze.

It needs `redis-server`, and starts three `crewline serve` processes, Redis and PostgreSQL in a
temporary folder, with the default settings but no limit on writes a minute. It exits with 1 if it
finds anything. The seed fixes the faults, the membership changes and each writer's choices, but not
how they interleave.

- 50 writers, 40 of them agents, post, stream, ask and answer in 10 channels. They retry on a random
  server, and send one post in 20 again even though it was acknowledged.
- 100 subscribers resume on a random server after each break, and also hang up at random. 50 of them
  are added to and removed from a channel, one change for every 10 writes.
- Faults strike alone or in pairs: SIGKILL to a server, SIGSTOP to one for 6 seconds while it holds
  a lock, silence on all its database connections, SIGKILL or SIGSTOP to Redis for up to 1.5
  seconds, and SIGKILL to every PostgreSQL process at once.
- A bystander posts in a channel of its own during each fault, on a server that is spared. Its wait
  includes its retries.

Afterwards the run reads all messages, balances and inboxes through the API, and holds them and
every delivery against what was acknowledged. A steady member is owed every post and answer of its
channel. A visitor is owed every post of a stay up to the last that arrived during it, and all of a
stay that lasts to the end.

The test suite runs a short form, with one fault of each kind. It then breaks the database in
several ways, such as a dropped event, and requires the matching finding and no other.
"""
