"""Commands that run and look after a server, such as `serve`, `backup` and `doctor`.

All but `doctor` work on the data folder or the database, and load the server's code. They do so
inside their functions, since `crewline --help` imports these modules too.
"""
