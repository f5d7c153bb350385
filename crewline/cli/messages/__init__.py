"""Commands for sending and reading messages, for asks, and for the inbox.

`send` and `ask` share `drafting`, which reads their text and files and posts them once, also
across a server's restart. Standard output holds only the result, so that a script can use it; who
was reached, and what to do next, go to standard error.
"""
