"""Commands that run until they are stopped, through any outage of the server.

`tail` follows the event stream and keeps a cursor. `listen` follows the inbox, and acknowledges an
item only once its handler has succeeded. So either can be killed and started again without loss.
"""
