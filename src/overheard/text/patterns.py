"""What in a post is not words. Each pattern means the same to Python's ``re`` and to Polars."""

_ATTRIBUTE = r"""\s+[a-zA-Z:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]+)"""
_BLOCKS = r"br|p|div|li|ul|ol|hr|blockquote|pre|h[1-6]|table|t[dhr]"
_INLINE = r"a|b|i|u|s|em|strong|span|font|img|code|su[bp]|del|small|mark|wbr"

#: Only known elements count, since people write "<3" and put titles in angle brackets.
HTML_BREAK = rf"</?(?i:{_BLOCKS})(?:{_ATTRIBUTE})*\s*/?>"
HTML_TAG = rf"</?(?i:{_BLOCKS}|{_INLINE})(?:{_ATTRIBUTE})*\s*/?>"

#: Pictographs with their joiners and modifiers, but not the flat, natural and sharp signs.
EMOJI = (
    "[\u200d\u20e3\u203c\u2049\u2300-\u23ff\u25b6\u2600-\u266c\u2670-\u27bf\u2b00-\u2bff\ufe0f"
    "\U0001f000-\U0001faff\U000e0020-\U000e007f]"
)

#: An emoji as chats spell it out, such as :eyes: or :face-red-heart-shape:, but not 12:30:45.
SHORTCODE = r":[a-z][a-z0-9_-]*[a-z0-9]:"

#: How a repost opens. The group is the account that it passes on.
REPOST = r"^(?i:RT) @([\w.@-]+):?\s*"
