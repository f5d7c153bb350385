"""The root fields, as thin calls into the store."""
