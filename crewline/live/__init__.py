"""The log reader, fan-out to subscribers, and waits."""
