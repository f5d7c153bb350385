"""Settings from a command's flags and the environment."""

from pydantic import ValidationError

from crewline.core.errors import StartupError
from crewline.core.settings import Settings


def load_settings(**flags: str | None) -> Settings:
    """A flag that was given wins over its variable."""
    given = {name: value for name, value in flags.items() if value}
    try:
        return Settings(**given)  # type: ignore[arg-type]  # pydantic converts the text
    except ValidationError as error:
        # The value is left out: a URL may hold a password.
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        source = f"--{name.replace('_', '-')}" if name in given else f"CREWLINE_{name.upper()}"
        reason = problem["msg"].removeprefix("Value error, ")
        raise StartupError(f"{source} is not valid. {reason}.") from None
