"""The types of boards, the roster and blockers."""
