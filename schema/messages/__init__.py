"""The types of messages, asks and the inbox."""
