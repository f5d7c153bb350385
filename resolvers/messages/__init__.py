"""The root fields for messages, asks and the inbox."""
