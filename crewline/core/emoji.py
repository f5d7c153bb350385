"""An emoji as people type it, made into the one form that is stored."""

import regex

from crewline.core.errors import invalid

_NAMES = {
    "👍": ("+1", "thumbsup", "thumbs_up"),
    "👎": ("-1", "thumbsdown", "thumbs_down"),
    "✅": ("check", "white_check_mark"),
    "❌": ("x",),
    "👀": ("eyes",),
    "🎉": ("tada", "hooray"),
    "❤️": ("heart",),
    "🚀": ("rocket",),
    "🙏": ("pray", "thanks"),
    "😄": ("smile", "laugh"),
    "😕": ("confused",),
    "🤔": ("thinking",),
    "🔥": ("fire",),
    "⚠️": ("warning",),
}
_BY_NAME = {name: emoji for emoji, names in _NAMES.items() for name in names}

_AS_PICTURE = "\ufe0f"
_PICTURE = r"(?:\p{Emoji_Modifier_Base}\p{Emoji_Modifier}|\p{Extended_Pictographic})"
# Without variation selectors: a country's flag, a region's, a keycap, or joined pictures.
_EMOJI = regex.compile(
    r"\p{Regional_Indicator}{2}"
    r"|\U0001f3f4[\U000e0030-\U000e007a]{3,6}\U000e007f"
    r"|[0-9#*]\u20e3"
    rf"|{_PICTURE}(?:\u200d{_PICTURE}){{0,3}}"
)
_DRAWN_AS_TEXT = regex.compile(r"(?=\p{Emoji})\P{Emoji_Presentation}(?!\p{Emoji_Modifier})")


def clean_emoji(text: str) -> str:
    """Keyboards differ in the variation selectors that they send, so those are set anew."""
    text = text.strip()
    bare = _BY_NAME.get(text.strip(":").lower(), text).replace(_AS_PICTURE, "")
    if not _EMOJI.fullmatch(bare):
        names = ", ".join(names[0] for names in _NAMES.values())
        raise invalid(f"emoji must be one emoji, such as 👍, or one of these names: {names}.")
    return _DRAWN_AS_TEXT.sub(rf"\g<0>{_AS_PICTURE}", bare)
