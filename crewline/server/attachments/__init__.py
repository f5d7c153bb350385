"""`/files`: the bytes of attachments, over plain HTTP.

No transfer holds a database connection or a lock while it waits for its client, or more than a few
chunks of memory. An upload first goes to a nameless file in the data folder.
"""
