"""Whether a post uses an everyday word as a name: "Queen - Innuendo", but not "the queen bee"."""

import re
from functools import lru_cache

from overheard.text.everyday import FUNCTION_WORDS, common_words

_RELEASES = (
    r"albums?|ep|lp|singles?|songs?|tracks?|tunes?|records?|vinyl|discography|covers?|remix(?:es)?"
    r"|gigs?|concerts?|tour|setlist|reunion|lyrics|fans?|frontman|singer|guitarist|drummer|bassist"
)
_ABOUT_MUSIC = re.compile(
    rf"\b(?:{_RELEASES}|bands?|music|listen\w*|sounds?|live|riffs?|stage|radio|headlin\w+"
    r"|releas\w+|nowplaying|np|rocks?)\b",
    re.IGNORECASE,
)
_LEADS_TO_A_NAME = re.compile(
    r"(?:\b(?:listen(?:ing|ed)? to|feat\.?|ft\.?|featuring|the band|fans? of|now playing:?)"
    r"|#(?:np|nowplaying):?)\s+$",
    re.IGNORECASE,
)
_FOLLOWS_A_NAME = re.compile(rf"(?:['’]s?)?\s+(?:(?:new|latest|debut|first) )?(?:{_RELEASES})\b")
_DETERMINER = re.compile(r"\b(?:an?|the|my|your|his|her|our|their|on|fresh)\s+$", re.IGNORECASE)
_LINE_START = re.compile(r"(?:^|[\n\])|:>*\"“]|#\w+|@\w+|\d\.)\W*$")
_SENTENCE_START = re.compile(r"(?:^|[\n.!?:=\]]|^(?:\W*[@#]\w+)+)\W*$")
_DASH_AND_TITLE = re.compile(r"\s+(?:-+|[–—~])\s*(?=\S)|[–—]|-\s+(?=\S)|:\s+(?=[\"“])")
_GOES_ON_TALKING = re.compile(r"([A-Za-z]+)(?:['’]\w+)?,?(?: [a-zI]|\W*$)")
_CAPITAL_BEFORE = re.compile(r"\b([A-Z][a-z]+) $")
_VERBS_BEFORE_A_NAME = re.compile(r"saw|see|seeing|heard|lov(e|ed|ing)|play(ed|ing)?|new|early|old")
_CAPITAL_AFTER = re.compile(r" (?:on (?:the )?)?[A-Z][a-z]| of\b|-\w")
_INSIDE_A_TITLE = re.compile(r"\S ?[-–—] (?=[\"“A-Z]|$)(?:(?![.!?] )[^\n])*$")
_PLURAL_VERB = re.compile(r" (?:are|were|have|announce|release)\b")
_ACTS = re.compile(r"['’]s?\s| (?:is|was|has|just|live|at|\w+ed|\w+s)\b")
_IN_A_LIST = re.compile(r"(?:,| and| &| or| vs\.?) [A-Z][a-z]")

#: Only this many characters on each side are looked at, so a long post costs no more per use.
_CONTEXT = 60


def is_used_as_name(text: str, name: str, terms: str) -> bool:
    """Whether ``text`` anywhere uses ``name``, found as ``terms``, the way names are used."""
    return any(
        _reads_as_name(
            text[max(0, use.start() - _CONTEXT) : use.start()],
            use[0],
            text[use.end() : use.end() + _CONTEXT],
            name,
            terms,
        )
        for use in _uses(name, terms).finditer(text)
    )


@lru_cache(maxsize=4096)
def _uses(name: str, terms: str) -> re.Pattern[str]:
    loosely = r"(?:['’]s)?\W{0,3}".join(map(re.escape, terms.split()))
    return re.compile(rf"(?<![^\W_])(?:{re.escape(name)}|{loosely})(?![^\W_]|['’]t\b)", re.I)


def _reads_as_name(before: str, written: str, after: str, name: str, terms: str) -> bool:
    is_glue = FUNCTION_WORDS.issuperset(terms.split())
    if re.search(r"\w-$", before):  # "Bel-Air", "on-air"
        return False
    if before.endswith("#") and not written.isdigit():
        return True
    if (dash := _DASH_AND_TITLE.match(after)) and _LINE_START.search(before):
        # "Yes - Roundabout" is a credit; "Yes - I think so" is an answer.
        talk = _GOES_ON_TALKING.match(after, dash.end())
        return not (is_glue and talk and talk[1].lower() in FUNCTION_WORDS - {"the", "and", "a"})
    if _LEADS_TO_A_NAME.search(before):
        # "listening to live music" goes on to say what was meant.
        return not (written.islower() and terms in common_words() and _noun_follows(after))

    around = before + after
    is_shouted = written.isupper() and not (name.isupper() and any(map(str.islower, around)))
    if written == name and _is_stylised(name) and not is_shouted:
        return True
    is_capitalised = any(map(str.isupper, written)) and not is_shouted
    if _FOLLOWS_A_NAME.match(after.lower()):
        if is_capitalised and not _SENTENCE_START.search(before):
            return not _INSIDE_A_TITLE.search(before)
        # "a love song", but "the new air album".
        return not (is_glue or terms in common_words()) or before.lower().endswith("new ")
    if _DETERMINER.search(before):
        return False
    if is_capitalised and (verdict := _judge_capital(before, written, after, is_glue)) is not None:
        return verdict
    if before.lower().endswith(" by ") and not _noun_follows(after):
        return _ABOUT_MUSIC.search(around) is not None
    if not _SENTENCE_START.search(before) or not any(map(str.isalpha, written)):
        return False
    if _PLURAL_VERB.match(after) and (is_glue or not re.search(r"[^isu]s$", written)):
        return is_capitalised or not is_glue
    return not is_glue and bool(
        (is_capitalised and (not around.strip(" .!\n") or _IN_A_LIST.match(after)))
        or (_ACTS.match(after) and _ABOUT_MUSIC.search(after) and terms not in common_words())
    )


def _noun_follows(after: str) -> bool:
    word = re.match(r" ([a-z]+)", after)
    return word is not None and word[1] not in FUNCTION_WORDS


def _is_stylised(name: str) -> bool:
    """Whether a name is spelt like no ordinary word or number: MØ, R.E.M., f(x), +44."""
    is_ordinary = re.fullmatch(r"(?:[A-Z]?[a-z']+ ?)+|[\d ]+|\W+", name, re.ASCII)
    return is_ordinary is None or not name.isascii()


def _judge_capital(before: str, written: str, after: str, is_glue: bool) -> bool | None:
    """What a capital letter proves; None where the start of a sentence explains it."""
    # "Queen Elizabeth", "Dancing Queen" and "Air on the G String" are longer names.
    earlier = capital[1].lower() if (capital := _CAPITAL_BEFORE.search(before)) else None
    if earlier and earlier not in FUNCTION_WORDS and not _VERBS_BEFORE_A_NAME.fullmatch(earlier):
        return False
    if _CAPITAL_AFTER.match(after):
        return False
    if any(map(str.isupper, written[1:])):
        return True
    if _SENTENCE_START.search(before):
        return None
    if before.endswith(("(", "[")) and written.lower() in common_words():
        return False
    if _INSIDE_A_TITLE.search(before):
        return before.endswith((" by ", "("))
    return not (is_glue and re.match(r"!| I\b|, [a-z]", after))
