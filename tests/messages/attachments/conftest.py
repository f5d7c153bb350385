from tests.support.room import room, scout  # noqa: F401
from tests.support.s3 import s3  # noqa: F401
