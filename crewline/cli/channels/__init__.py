"""`crewline channel`: channels, their members and their groups.

The client turns names such as eng/#ops into channels. A command that changed nothing says so.
"""
