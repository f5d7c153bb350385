"""The calls of the client. `asynchronous` is the source, and `synchronous` is generated from it.

Keep here only what has to call the server. The rest belongs one package up, where both use it.
"""
