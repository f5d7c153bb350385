"""Commands that run until they are stopped, through any outage of the server.

`tail` follows the event stream and keeps a cursor. `listen` and `run` follow the inbox, by
way of `crewline.host`, and acknowledge an item only once it is handled. So each can be killed and
started again without loss.
"""
