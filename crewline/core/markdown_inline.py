"""Renders the markup within a line: code, links, mentions and emphasis.

A mark counts only around whole words, and is otherwise shown. So are backslashes and entities.
No pattern reads past the next mark of its own kind, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from html import escape

import regex

from crewline.core.words import SPACED

LINK_SCHEMES = ("http", "https", "mailto")

# Not in don`t, in x=`date`, in linux-`uname -r`, or in `this' and `that'.
CODE_SPAN = r"""
    ` (?<![A-Za-z0-9=`\\]`) (?! (?<=[\w.][-/_]`) [^`\s]++ [ ] )
    (?: (?P<code> [^`]++ ) ` (?!`) (?! (?<=\s`) [A-Za-z0-9] )
      | (?P<ticks> ``?+ ) (?!`) (?P<code_with_ticks> (?: [^`]++ | (?!`(?P=ticks)(?!`)) `++ )++ )
        ` (?P=ticks) )
"""
_ADDRESS = rf"(?i:{'|'.join(LINK_SCHEMES)}): (?: [^\s()<>]++ | \( [^\s()]*+ \) )++"
# These are set aside before emphasis is read, so that a * or _ in one is left alone.
_ATOM = re.compile(
    rf"""(?= [`!\[@hH] ) (?: {CODE_SPAN}
    | (?<![\w\\\]]) (?: !(?=\[) )?
      \[ (?: !\[ (?P<image> [^\[\]\n]*+ ) \]\( {_ADDRESS} \)
           | (?P<label> (?: [^\[\]\n]++ | \[ [^\[\]\n]*+ \] )*+ ) ) \]
      \( (?P<address> {_ADDRESS} ) (?: \ " (?P<title> [^"\n]*+ ) " )? \)
    | (?P<url> (?i:https?):// [\w\[] [^\s<>"`“”\u3000-\u303f\uff00-\uff65]*+ )
    | (?P<at> @ ) (?= [A-Za-z0-9] ) )""",
    re.VERBOSE | re.ASCII,
)
_LABEL_ATOM = re.compile(CODE_SPAN, re.VERBOSE)
_MAILBOX = regex.compile(r"(?r)(?<![\w/:=\\.+-])[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")
# Not git@host.org:path.
_MAIL_HOST = re.compile(r"@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}+(?![\w@-]|[:.][\w~/])")
# Every repeat is bounded, so that each @ costs a constant time.
_MENTION = regex.compile(
    rf"""
    (?<! {SPACED}\p{{M}}{{0,4}} | [@\\] )                        # me@example.org
    (?! (?<=[A-Za-z0-9][_+-]) @[A-Za-z0-9-]{{1,63}}\.[A-Za-z] )  # me_@example.org
    (?: (?<!/) | (?<=@[A-Za-z0-9_.-]{{1,64}}/) )                 # lib/@types, but not @ana/@bo
    @ (?> [A-Za-z0-9] (?: (?: [A-Za-z0-9_-] | \.(?!\.) ){{0,62}} [A-Za-z0-9] )? )  # @bo...and
    (?! (?: [_-] | \.(?!\.) ){{0,64}} [A-Za-z0-9] )              # longer than any handle
    (?! {SPACED} | [\p{{M}}--\ufe0f] | [/@][A-Za-z0-9] )         # @josé, @scope/package
    """,
    regex.VERBOSE | regex.VERSION1,
)
# x.org/?by=@bo
_ADDRESS_SO_FAR = re.compile(r"(?:://|\.[a-z]{2,6}[/?])[!#-&+-;=?-Z_a-z~]*+\Z")
_ADDRESS_REACH = 200

# Stands in for an atom. No text holds it.
_SLOT = "\0"
# Chinese, Japanese, Korean and Thai put no space around a word.
_WORD = r"[^\W\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"
_BEFORE = r"[\s(\[“‘«—–\u0e00-\u0eff\u3000-\u9fff\uac00-\ud7af\uff00-\uff65]"
_AFTER = rf"(?= [.,;:!?)\]”’»\"']*+ (?: $ | {_BEFORE} ) | ['’]s\b )"
_EMPHASIS = re.compile(
    rf"""
      \* (?<!{_WORD}\*) (?<![*\\]\*) \* (?![\s,)])
      (?P<strong> (?: [^*]++ | \*(?!\*) )++ \*?? ) (?<![\s/\\(]) \*\* (?!{_WORD}|\*)
    | \* (?: (?<=^\*) | (?<={_BEFORE}\*) ) (?<!\w[(\[]\*) (?=[^\W_]|[\0"“])
      (?P<em> (?: [^*\n]++ | \*\* )++ ) (?<![\s/\\_(=-]) \* {_AFTER}
    | _ (?: (?<=^_) | (?<={_BEFORE}_) ) (?<!\w[(\[]_) (?P<twice> _ )? (?=[^\W_]|[\0"“*])
      (?P<underscored> [^_\n]++ ) (?<![\s\\]) _ (?(twice)_) {_AFTER}
    | ~ (?<!{_WORD}~) (?<![~\\]~) ~ (?=[\w\0"“*]) (?P<s> [^~\n]++ ) (?<![\s\\]) ~~ (?!{_WORD}|~)
    """,
    re.VERBOSE,
)
_STRESSED_WORD = re.compile(r"[^\W\d_]++(?:['’-][^\W\d_]++)*+[!?:,]?|[A-Z][a-z]+\.|\0")
_NAME_IN_CODE = re.compile(r"[a-z]|[A-Za-z]++(?:\.\w|\()")
# After one of these, *cache* is a glob.
_COMMAND = re.compile(
    r"(?:^|[\s(])(?:--?[A-Za-z]|(?:rm|rmdir|ls|cp|mv|du|cat|grep|rg|chmod|chown|tar|zip|rsync|scp"
    r"|locate|stat|del|deb|git|sudo|apt|apt-get|dpkg|dnf|yum|KEYS|glob|pattern|matching):?\s)[^\n,;]*\Z"
)
_COMMAND_REACH = 80
_PATH_GOES_ON = re.compile(r"/[\w.*$]")
_AWAITS_ARGUMENT = re.compile(
    r"(?:^|[$:;&|] |\b[Rr]un |sudo )(?:rm|rmdir|kill|echo|cd|cp|mv|ls|cat|chmod|chown|docker \w+)"
    r"(?: (?:-\S++|\d++|(?=\S*/)\S++))*+ \Z",
    re.MULTILINE,
)
_SCHEME = re.compile(r"^(?:https?://|mailto:)?(?:www\.)?", re.IGNORECASE)
# Not main.py or README.md, which are usual labels.
_LIKE_AN_ADDRESS = re.compile(
    r"://|\bwww\.|\w\.(?:[a-z]{2,6}/|(?:com|org|net|io|dev|app|gov|edu)\b)", re.IGNORECASE
)


def render_inline(text: str, *, mentions: bool) -> str:
    """HTML. Without `mentions`, as in a quotation, a handle is ordinary text."""
    html = _render(text, _atoms(text, mentions))
    if "  " in text or "\t" in text or "\n " in text:
        return '<span class="plain">{}</span>'.format(html.replace("\n", "<br>"))
    return html.replace("\n", "<br>\n")


def mentioned_handles(text: str) -> Iterator[str]:
    for found in _ATOM.finditer(text):
        if found["at"] and (mention := _mention_at(text, found.start())):
            yield mention[0][1:]


def _mention_at(text: str, start: int) -> regex.Match[str] | None:
    in_address = text[start - 1 : start] in ("=", "&", ":", "#") and _ADDRESS_SO_FAR.search(
        text, max(0, start - _ADDRESS_REACH), start
    )
    return None if in_address else _MENTION.match(text, start)


def _render(text: str, atoms: Iterator[tuple[int, int, str]]) -> str:
    between, rendered, done = [], [], 0
    for start, end, html in atoms:
        if start >= done:
            between.append(text[done:start])
            rendered.append(html)
            done = end
    between.append(text[done:])
    html = _emphasise(escape(_SLOT.join(between), quote=False))
    if not rendered:
        return html
    first, *rest = html.split(_SLOT)
    return first + "".join(atom + after for atom, after in zip(rendered, rest, strict=True))


def _atoms(text: str, mentions: bool) -> Iterator[tuple[int, int, str]]:
    """The start, end and HTML of each."""
    for found in _ATOM.finditer(text):
        start, end = found.span()
        if found["at"]:
            if mention := _mention_at(text, start):
                if mentions:
                    yield start, mention.end(), f'<span class="mention">{mention[0]}</span>'
            elif (host := _MAIL_HOST.match(text, start)) and (
                mailbox := _MAILBOX.match(text, max(0, start - 65), start)
            ):
                address = mailbox[0] + host[0]
                yield mailbox.start(), host.end(), _link(f"mailto:{address}", address)
        elif found["url"]:
            url = _without_punctuation(found["url"], text[max(0, start - 1) : start])
            yield start, start + len(url), _link(url, escape(url))
        elif address := found["address"]:
            label = found["image"] or found["label"] or ""
            if _names_another_place(label, address):
                yield start, end, f"[{escape(label)}]({_link(address, escape(address))})"
                continue
            spans = ((*span.span(), _code(span)) for span in _LABEL_ATOM.finditer(label))
            html = _render(label, spans) if label.strip() else escape(address)
            # An image is a link too, since loading it would tell its host who reads the message.
            yield start, end, _link(address, html, found["title"])
        elif _is_substitution(found):
            yield start, end, f"<code>{escape(found[0], quote=False)}</code>"
        else:
            yield start, end, _code(found)


def _names_another_place(label: str, address: str) -> bool:
    """Whether a link's label passes for an address that the link does not lead to."""
    if not _LIKE_AN_ADDRESS.search(label):
        return False
    said, real = (_SCHEME.sub("", one.strip("`*_ ")).rstrip("/") + "/" for one in (label, address))
    return not real.startswith(said)


def _is_substitution(span: re.Match[str]) -> bool:
    """Whether the backticks are a shell's, as in rm -rf `pwd`/build."""
    text, start = span.string, span.start()
    return bool(span["code"]) and bool(
        _PATH_GOES_ON.match(text, span.end())
        or _AWAITS_ARGUMENT.search(text, max(0, start - _COMMAND_REACH), start)
    )


def _code(found: re.Match[str]) -> str:
    code = found["code"] or found["code_with_ticks"]
    if "`" in code and code[0] == code[-1] == " ":
        code = code[1:-1]
    return f"<code>{escape(code, quote=False)}</code>"


def _link(address: str, html: str, title: str | None = None) -> str:
    titled = f' title="{escape(title)}"' if title else ""
    return f'<a href="{escape(address)}"{titled}>{html}</a>'


def _without_punctuation(url: str, before: str) -> str:
    """Leaves the end of the sentence, and a bracket or mark that opened before the address."""
    trailing = ".,;:!?'*~" + ("_" if before == "_" else "")
    for opening, closing in ("()", "[]"):
        if url.count(closing) > url.count(opening):
            trailing += closing
    kept = url.rstrip(trailing)
    if kept.count("(") > kept.count(")") and url[len(kept) :].startswith(")"):
        return kept + ")"
    return kept


def _emphasise(html: str) -> str:
    return _EMPHASIS.sub(_emphasis, html) if "*" in html or "_" in html or "~" in html else html


def _emphasis(found: re.Match[str]) -> str:
    tag = found.lastgroup or ""
    inner = found[tag]
    one_word = " " not in inner and inner.isascii()
    if tag == "strong":
        literal = not inner.strip("*/. ")
    elif tag == "s":
        literal = False
    elif found["twice"]:
        # __init__, but not __two words__.
        tag, literal = "strong", " " not in inner and inner != _SLOT
    elif tag == "underscored" and not one_word and _NAME_IN_CODE.match(inner):
        # _private, class_
        literal = True
    else:
        start = found.start()
        literal = (one_word and not _STRESSED_WORD.fullmatch(inner)) or bool(
            _COMMAND.search(found.string, max(0, start - _COMMAND_REACH), start)
        )
        tag = "em"
    return found[0] if literal else f"<{tag}>{_emphasise(inner)}</{tag}>"
