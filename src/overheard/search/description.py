"""Read a query as a description of artists: which names, tags, moods and words it asks for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from overheard.indexer.view import View
from overheard.search.concepts import Concept, Concepts
from overheard.search.query import Part, known_spellings, split
from overheard.search.words import Change, artists_words, mended
from overheard.text.analysis import analyse_one
from overheard.text.everyday import FUNCTION_WORDS, is_everyday

_LIKE = frozenset(["like", "similar", "resembling"])
_LINKS = frozenset(["to", "and", "or", "the"])
_LESS = frozenset(["less", "not", "without", "no"])
#: Words that only frame a request for something like an artist.
_FRAMING = frozenset(
    "anything artist artists band bands music something songs sound sounds stuff".split()  # noqa: SIM905
)
#: A word that so few artists have may be their fans' slip too, if another is this much commoner.
_RARE, _COMMONER, _SHORTEST_RARE = 3, 20, 6
_LONGEST_NAME, _MOST_KEPT = 8, 200
_ENDINGS = {"s": "", "ie(r|st)": "y", r"(.)\1e(r|st)": r"\1", "er|est": "", "r": ""}


@dataclass(frozen=True)
class Term:
    """One thing that an artist can match."""

    phrases: list[str]  # as typed, and spelt in other ways
    other_forms: list[str] = field(default_factory=list)  # songs for song
    concept: Concept | None = None
    artist: str | None = None  # whose name it is
    is_quoted: bool = False


@dataclass
class Description:
    """A query, understood. An artist should match one term of each clause of ``wanted``."""

    wanted: list[list[Term]] = field(default_factory=list)
    unwanted: list[Term] = field(default_factory=list)  # "less noisy": these only rank lower
    excluded: list[str] = field(default_factory=list)
    like: list[str] = field(default_factory=list)  # the artists to start from
    changes: list[Change] = field(default_factory=list)


def describe(view: View, text: str) -> Description:
    """Understand ``text``. Quoted and excluded words stay as they are."""
    # A search and its explanation ask the same, one after the other.
    recent = view.memo("descriptions of queries", dict[str, Description])
    if (described := recent.get(text)) is None:
        if len(recent) >= _MOST_KEPT:
            recent.clear()
        described = recent[text] = _describe(view, text)
    return described


def _describe(view: View, text: str) -> Description:
    known, words, spellings = Concepts(view), artists_words(view), known_spellings(view)

    def is_doubtful(word: str) -> bool:
        uses = words.uses(word)
        if uses > _RARE or is_everyday(word) or _meaning(view, word, is_whole=True):
            return False
        if not uses:
            return not words.other_forms(word)
        meant = words.likeliest(word) if len(word) >= _SHORTEST_RARE else None
        # Any rare word is a slip away from some common one, so only a name is taken for meant.
        return bool(meant and words.uses(meant) >= _COMMONER * uses and known.artist_named(meant))

    parts, changes = mended(split(text), lambda: words, is_doubtful)
    excluded = [form for part in parts if part.is_excluded for form in part.forms(spellings)]
    described = Description(excluded=excluded, changes=changes)
    cue, glue = "", []
    for part, term in _terms(view, [part for part in parts if not part.is_excluded]):
        is_plain = not (term.is_quoted or term.artist or term.concept or part.follows_or)
        if is_plain and part.phrase in _LIKE | _LESS | FUNCTION_WORDS:
            is_link = cue in _LIKE and part.phrase in _LINKS
            cue = cue if is_link else part.phrase
            glue.append([term])
        elif cue in _LIKE and term.artist:
            described.like.append(term.artist)
        else:
            if cue in _LESS and term.concept:
                described.unwanted.append(term)
            elif part.follows_or and described.wanted:
                described.wanted[-1].append(term)
            else:
                described.wanted.append([term])
            cue = ""
        described.changes += _changes(part, term)
    if described.like:
        described.wanted = [c for c in described.wanted if c[0].phrases[0] not in _FRAMING]
        described.changes.append(Change("like", described.like, "neighbours"))
    elif not described.wanted:
        described.wanted = glue
    return described


def _terms(view: View, parts: Sequence[Part]) -> Iterator[tuple[Part, Term]]:
    """Join plain words into the longest names and terms that they spell."""
    spellings, words = known_spellings(view), artists_words(view)
    first, is_seed = 0, False
    while first < len(parts):
        part, length = parts[first], 1
        if part.is_quoted:
            term = Term(part.forms(spellings), is_quoted=True)
        else:
            for length in range(_joinable(parts[first:]), 0, -1):
                part = replace(part, phrase=" ".join(p.phrase for p in parts[first:][:length]))
                is_seeding = is_seed and part.phrase not in FUNCTION_WORDS
                is_whole = length == len(parts) or is_seeding or part.is_prefix
                if meaning := _meaning(view, part.phrase, is_whole):
                    break
            forms = part.forms(spellings)
            if isinstance(meaning, str):
                name = Part(analyse_one(meaning)).forms(spellings)
                term = Term(list(dict.fromkeys([*forms, *filter(None, name)])), artist=meaning)
            else:
                others = [] if part.is_prefix or length > 1 else words.other_forms(part.phrase)
                term = Term(forms, others, meaning)
        yield part, term
        is_seed = part.phrase in _LIKE or (is_seed and bool(term.artist or part.phrase in _LINKS))
        first += length


def _joinable(parts: Sequence[Part]) -> int:
    """How many of the first parts are plain words in a row."""
    rest = parts[1:_LONGEST_NAME]
    breaks = (n for n, part in enumerate(rest, 1) if part.is_quoted or part.follows_or)
    return next(breaks, len(rest) + 1)


def _meaning(view: View, phrase: str, is_whole: bool) -> Concept | str | None:
    """A concept, or an artist. Everyday words are a name only as the whole of what is asked."""
    known = Concepts(view)
    if concept := known.described_by(phrase):
        return concept
    artist = known.artist_named(phrase)
    if artist and (is_whole or not _is_ordinary(view, phrase)):
        return artist
    return next(filter(None, map(known.described_by, _plain_forms(phrase))), None)


def _is_ordinary(view: View, phrase: str) -> bool:
    return is_everyday(phrase) or all(map(Concepts(view).described_by, phrase.split(" ")))


def _plain_forms(phrase: str) -> Iterator[str]:
    """What a plural or a comparative may come from: rappers, heavier, sadder, denser."""
    for ending, plain in _ENDINGS.items():
        form, found = re.subn(f"(?<=...)(?:{ending})$", plain, phrase)
        if found:
            yield form


def _changes(part: Part, term: Term) -> Iterator[Change]:
    if term.artist and part.phrase.removeprefix("the ") not in analyse_one(term.artist):
        yield Change(part.phrase, [term.artist], "name")
