"""Commands for what the server calls out to: webhooks and linked repositories.

The server makes those calls in the background, so adding one cannot tell whether it works. Each
`list` shows the failures, in the form that `deliveries` gives both. Secrets are read from a prompt
or a pipe, never from an argument.
"""
