"""Whether a phrase in a post is used as a name: "Yellow" the song, or a yellow weather warning.

Each sign adds to or takes from the log-odds that it is. The weights were set on the tuning set in
``benchmarks/data``.
"""

import re
from functools import lru_cache

from overheard.ner.onair.remarks import Remark, Span, Written
from overheard.ner.onair.stance import LISTENING_WORDS, MUSIC_WORDS, REACTION_WORDS
from overheard.ner.vocabulary import FORMS, MINOR_WORDS, word_set
from overheard.ner.wording import is_rare, proper_words
from overheard.text.everyday import FUNCTION_WORDS, common_words

_RARE_WORD = 3.0
#: By the number of words that are not minor ones, when all are ordinary: "Help", "Wet Leg", ...
_ORDINARY_PHRASE = (-2.5, -1.5, 0.25, 1.25)

_POSSESSIVES = word_set("my your our")
_DETERMINERS = _POSSESSIVES | word_set("a an the his her their no another any every one new old in")
_LEADS_TO_A_NAME = re.compile(
    r"\b(?:bit of|by|playing|played|hear|hearing|heard|listening to|beat|beats|miss|love|loving"
    r"|singing|along to|dancing to|blasting|it'?s|is this|ah+|oo+h|some|more|thanks for)\W+$",
    re.IGNORECASE,
)
_FOLLOWS_A_NAME = re.compile(
    r" (?:on (?:the radio|air|now|repeat)|(?:is|are|comes?|came) on\b(?! [a-z]{2,3} )|by [A-Z]"
    r"|at (?:full|top) |never (?:gets|fails)|(?:always |still )?(?:takes|gets|makes|making) me"
    r"|(?:is|was) (?:such|still) an? |still (?:sounds|slaps|holds)|again\W*(?:$|[,!?]))"
)
_ACTS = re.compile(r"['’]s | (?:is|was|are|were|has|had|can|could|always|never|[a-z]{3,}(?:s|ed)) ")
_LEADS_TO_A_PLACE = re.compile(r"\b(?:in|to|from|at|until|near|for|since) (?:the )?$")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n]|[^\x00-\u2000]|^(?:\W*[@#]\w+)+)\W*$")
_CAPITALISED_BEFORE = re.compile(r"\b([A-Z][a-z]+) $")
_CAPITALISED_AFTER = re.compile(r" ([A-Z][a-z]+)")
_QUOTES = frozenset("\"'“”‘’«»*_")
_CONTEXT = 40


def wording_odds(remark: Remark, span: Span, name: str) -> float:
    """What the phrase and the way it is typed show. ``name`` is the name that it matched."""
    terms, typed = span.meant or remark.terms(span), remark.word(span.start)
    odds = _phrase_odds(terms)
    if span.meant and span.end - span.start == 1 and typed not in remark.tags:
        # The shorter a name, the likelier that a word one slip away is simply another word.
        odds -= 0 if len(terms) > 6 else 2.5 if len(terms) > 4 else 4.5
        odds = min(odds, _phrase_odds(typed))
    elif odds >= _RARE_WORD:
        return odds
    if written := remark.written(span):
        has_article = name.startswith("the ")
        odds += _typing_odds(written, terms, has_article and remark.word(span.start - 1) == "the")
        previous = remark.word(span.start - 1)
        is_determined = previous in _DETERMINERS and f"{previous} " not in f" {name} "
        if is_determined and (written.text.islower() or previous in _POSSESSIVES):
            odds -= 1.5
        if has_article and previous != "the":
            odds -= 1
    return odds


def context_odds(remark: Remark, span: Span) -> float:
    """What the rest of the post shows."""
    others = {*remark.words[: span.start], *remark.words[span.end :]}.difference(remark.tags)
    stance = remark.stance
    odds = 0.0
    if not MUSIC_WORDS.isdisjoint(others) or stance.points:
        odds += 2.25
    elif not LISTENING_WORDS.isdisjoint(others):
        odds += 1
    if not REACTION_WORDS.isdisjoint(others):
        odds += 1
    if sum(word.isalnum() for word in others) <= 2:
        odds += 1
    return odds - stance.has_other_topic - stance.is_elsewhere


def is_someone_else(remark: Remark, span: Span, own_words: frozenset[str]) -> bool:
    """Whether a single name is part of another one: "Tom Barber", "Prince William"."""
    if span.end - span.start > 1:
        return False
    before, after = remark.word(span.start - 1), remark.word(span.end)
    if (before in own_words or before not in proper_words()) and is_rare(remark.word(span.start)):
        return False
    written = remark.written(span)
    if not written:
        return False
    neighbours = []
    if found := _CAPITALISED_BEFORE.search(written.before[-_CONTEXT:]):
        starts_sentence = _SENTENCE_START.search(written.before[: -len(found[0])][-_CONTEXT:])
        neighbours += [before] if before in proper_words() or not starts_sentence else []
    if _CAPITALISED_AFTER.match(written.after) and not is_rare(remark.word(span.start)):
        neighbours.append(after)
    harmless = own_words | MINOR_WORDS | FORMS | MUSIC_WORDS | {"sir", "dame", "mr"}
    return not harmless.issuperset(neighbours)


@lru_cache(maxsize=65_536)
def _phrase_odds(terms: str) -> float:
    words = [word for word in terms.split() if word not in MINOR_WORDS] or [terms]
    if any(map(is_rare, words)):
        return _RARE_WORD + (len(words) > 1)
    odds = _ORDINARY_PHRASE[min(len(words), len(_ORDINARY_PHRASE)) - 1]
    if len(words) > 1 and proper_words().issuperset(words):
        return odds + 2  # a given name and a surname
    if len(words) > 1 and not common_words().issuperset(words):
        return odds + 0.75
    return odds - FUNCTION_WORDS.issuperset(words)


def _typing_odds(written: Written, terms: str, follows_its_article: bool) -> float:
    before, text, after = written.before[-_CONTEXT:], written.text, written.after[:_CONTEXT]
    if before.endswith(("#", "@")):
        return 2.0 if " " in terms else 1.0
    if before[-1:] in _QUOTES and after.lstrip("!?.,")[:1] in _QUOTES:
        return 3.5
    odds = 0.0
    if _LEADS_TO_A_NAME.search(before):
        odds += 1 if text.islower() else 1.5
    if _FOLLOWS_A_NAME.match(after):
        odds += 2 if text.islower() else 3
    elif after.startswith(" of "):
        odds -= 1.5
    if not text.replace("’", "").isascii():
        return odds + 4  # Pärt is no part
    if text.islower():
        # Someone who uses capitals elsewhere would have used one here.
        return odds - 1.5 * any(map(str.isupper, written.before[:1] + before[-1:]))
    if text.isupper():
        return odds + 3 * (not (before + after).isupper()) if len(text) > 1 else odds
    typed = text.split()
    is_proper = proper_words().issuperset(terms.split())
    if any(word[0].isupper() and word != "I" for word in typed[1:]):
        return odds + (1.5 if is_proper else 3)
    if not _SENTENCE_START.search(before):
        if is_proper:
            return odds + (-1 if _LEADS_TO_A_PLACE.search(before) else 1 + follows_its_article)
        return odds + 3
    return odds + bool(_ACTS.match(after))
