"""Commands whose arguments are text, which may start with a dash."""

import re
from typing import Any

import typer
from typer.core import TyperCommand

_OPTION_SHAPE = re.compile(r"--?[A-Za-z][\w-]*(=.*)?", re.DOTALL)


class TextCommand(TyperCommand):
    """`- fixed it` and `-1` are text. A mistyped `--too` is not: it must never be posted."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        takes_value = {
            name: not getattr(parameter, "is_flag", False)
            for parameter in self.get_params(ctx)
            for name in (*parameter.opts, *parameter.secondary_opts)
            if name.startswith("-")
        }
        options: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for argument in rest:
            has_own_value = argument.startswith("--") and argument.partition("=")[0] in takes_value
            opens_like_one = takes_value.get(argument[:2], False)
            if argument == "--":
                words += rest
            elif argument in takes_value:
                options.append(argument)
                if takes_value[argument]:
                    if (value := next(rest, None)) is None:
                        return super().parse_args(ctx, options)  # which says what is missing
                    options.append(value)
            elif has_own_value or self.is_option(argument, opens_like_one, bool(words)):
                options.append(argument)
            else:
                words.append(argument)
        return super().parse_args(ctx, [*options, "--", *words])

    def is_option(self, argument: str, opens_like_one: bool, follows_text: bool) -> bool:
        """Decides for an argument that is not an option's exact name, such as `-o"Drop it"`."""
        if _OPTION_SHAPE.fullmatch(argument) and not opens_like_one:
            raise typer.BadParameter(
                f"No such option: {argument!r}. If it is text, put it last, after `--`."
            )
        return opens_like_one and (follows_text or " " not in argument)


class QueryCommand(TextCommand):
    """Takes unknown options as text: queries hold `--force` and `-word`, and change nothing."""

    def is_option(self, argument: str, opens_like_one: bool, follows_text: bool) -> bool:
        return opens_like_one and argument[2:].isdigit()
