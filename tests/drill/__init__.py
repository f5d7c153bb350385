"""The overnight drill: whether a fleet finishes its work, and its owner hears of every stall.

Two leads and 18 scripted workers, four of them under `crewline run`, do 200 dependent work items on
two servers, with the default limits. Through MCP, a worker claims an item, leases its paths or
queues for them, and finishes it. When idle, it acts only if its inbox wakes it. The clock moves two
minutes a round, and on to the eighth hour when the work is done. The seed fixes the items and the
kinds of trouble, but not who gets which.

One night is healthy. In the other, servers and hosts get SIGKILL, other workers stop calling, and
some halt, end with a claim, or wait on each other, on the owner or on nobody. A check that shares
no code with the server then reads the workers' journals, the items' histories and the inboxes. It
times notices to the round.

The test suite runs a short form. It then breaks the database in several ways, such as granting
every lease, and requires the matching finding and no other.
"""
