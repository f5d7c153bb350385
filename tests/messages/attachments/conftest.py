from tests.support.room import room, scout  # noqa: F401
