"""Recognises the output of programs. Light to import, since the CLI uses it."""

import re

# Colours and cursor moves, the character set that `tput sgr0` picks, and a hyperlink's wrapper.
_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-9:;<=>?]*+[@-~]|\([B0]|\]8;[^\s\x07\x1b]*+(?:\x07|\x1b\\))"
)
_COLOUR = re.compile(r"\x1b(?:\[[0-9:;]*+[mK]|\(B)")
_DIRECTION_CONTROL = re.compile("[\u202a-\u202e\u2066-\u2069]")
DIFF_START = re.compile(
    r"""^(?: diff\ --git\ "?a/
           | diff\ (?:--git|--cc|--combined|-[A-Za-z]+)\ .+\n
             (?=index\ |---\ |(?:old|new|deleted)\ (?:file\ )?mode|(?:dis)?similarity\ )
           | Index:\ .+\n={20}
           | ---\ .+\n\+\+\+\ \S
           | @@+\ -\d[\d,\ +-]*\ @@ )""",
    re.VERBOSE | re.MULTILINE,
)
# How `git show`, `git log -p`, either with --oneline, and `git format-patch` begin.
_COMMIT = re.compile(r"(?:commit |From )?[0-9a-f]{7,64}\s")
# What --stat, --numstat and --summary print above a diff.
_STATISTICS = re.compile(r"\s*\S[^|]* \| +(?:\d+|Bin)\b|\s*\d+ files? changed|[\d-]+\t| \w+ \S")


def strip_terminal_codes(text: str) -> str:
    """Without the codes that colour a log. Other control characters stay."""
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def strip_colours(text: str) -> str:
    """Without only the codes that colour text, which can neither hide nor move any."""
    return _COLOUR.sub("", text)


def mark_direction_controls(text: str) -> str:
    """Names the characters that would show the text after them in another order."""
    return _DIRECTION_CONTROL.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def looks_like_diff(text: str) -> bool:
    """Whether the text as a whole is a patch. A message that merely includes one is not."""
    text = strip_terminal_codes(text).replace("\r\n", "\n").lstrip("\ufeff\n")
    start = DIFF_START.search(text)
    if not start:
        return False
    above = text[: start.start()].splitlines()
    return bool(_COMMIT.match(text)) or all(_STATISTICS.match(line) for line in above if line)


def code_block(language: str, content: str) -> str:
    """With a fence that nothing in the content can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    ending = "" if content.endswith("\n") else "\n"
    return f"{fence}{language}\n{content}{ending}{fence}"
