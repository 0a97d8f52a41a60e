"""Read a query as a description of artists: which names, tags, moods and words it asks for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from overheard.indexer.snapshot import Snapshot
from overheard.search.concepts import Concept, Concepts
from overheard.search.query import Part, known_spellings, split
from overheard.search.recent import remembered
from overheard.search.words import Change, artists_words, mended
from overheard.text.analysis import analyse_one
from overheard.text.everyday import FUNCTION_WORDS, is_everyday

_LIKE = frozenset(["like", "similar", "resembling"])
_LINKS = frozenset(["to", "and", "or", "the"])
_JOINS = frozenset(["but", "and", "or", "with", "only"])
_LESS = frozenset(["less", "not", "without", "no"])
#: Words that only frame a request for something like an artist.
_FRAMING = frozenset(
    "anything artist artists band bands music something songs sound sounds stuff".split()  # noqa: SIM905
)
#: A word that so few artists have may be their fans' typo too, if another is this much commoner.
_RARE, _COMMONER, _SHORTEST_RARE = 3, 20, 6
_LONGEST_NAME = 8
_ENDINGS = {"s": "", "ie(r|st)": "y", r"(.)\1e(r|st)": r"\1", "er|est": "", "r": ""}


@dataclass(frozen=True)
class Term:
    """One thing that an artist can match."""

    phrases: list[str]  # as typed, and spelt in other ways
    other_forms: list[str] = field(default_factory=list)  # songs for song
    concept: Concept | None = None
    artist: str | None = None  # whose name it is
    is_quoted: bool = False

    @property
    def is_literal(self) -> bool:
        """Whether it is looked for as it stands, in names and titles too."""
        return self.is_quoted or (self.artist is not None and self.concept is None)

    @property
    def written(self) -> list[str]:
        return [*self.phrases, *self.other_forms]


@dataclass
class Description:
    """A query, understood. An artist should match one term of each clause of ``wanted``."""

    wanted: list[list[Term]] = field(default_factory=list)
    unwanted: list[Term] = field(default_factory=list)  # "less noisy": these only rank lower
    excluded: list[str] = field(default_factory=list)
    like: list[str] = field(default_factory=list)  # the artists to start from
    changes: list[Change] = field(default_factory=list)


def describe(snapshot: Snapshot, text: str) -> Description:
    """Understand ``text``. Quoted and excluded words stay as they are."""
    return remembered(snapshot, "descriptions", text, lambda: _describe(snapshot, text))


def _describe(snapshot: Snapshot, text: str) -> Description:
    known, spellings = Concepts(snapshot), known_spellings(snapshot)

    def is_doubtful(word: str) -> bool:
        if _concept(known, word) or known.artist_named(word) or is_everyday(word):
            return False
        words = artists_words(snapshot)
        if (uses := words.uses(word)) > _RARE:
            return False
        if not uses:
            return not words.other_forms(word)
        meant = words.likeliest(word) if len(word) >= _SHORTEST_RARE else None
        # Any rare word is a typo away from some common one, so only a name is taken for meant.
        return bool(meant and words.uses(meant) >= _COMMONER * uses and known.artist_named(meant))

    parts, changes = mended(split(text, known.names), partial(artists_words, snapshot), is_doubtful)
    excluded = [form for part in parts if part.is_excluded for form in part.forms(spellings)]
    described = Description(excluded=excluded, changes=changes)
    cue, glue = "", []
    for part, term in _terms(snapshot, [part for part in parts if not part.is_excluded]):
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
    elif not any(part.is_excluded or part.follows_or for part in parts):
        _allow_for_a_title(described.wanted, " ".join(part.phrase for part in parts))
    return described


def _allow_for_a_title(wanted: list[list[Term]], phrase: str) -> None:
    """In "sad but true", the whole phrase will do for the mood, since it may be a title."""
    if any(not (term.concept or term.is_literal) for [term] in wanted):
        for clause in wanted:
            if clause[0].concept:
                clause.append(Term([phrase], is_quoted=True))


def _terms(snapshot: Snapshot, parts: Sequence[Part]) -> Iterator[tuple[Part, Term]]:
    """Join plain words into the longest names and terms that they spell."""
    known, spellings = Concepts(snapshot), known_spellings(snapshot)
    first, follows_like = 0, False
    while first < len(parts):
        for length in range(_joinable(parts[first:]), 0, -1):
            part = replace(parts[first], phrase=" ".join(p.phrase for p in parts[first:][:length]))
            following = parts[first + length].phrase if first + length < len(parts) else "but"
            # "Like Yes" names a band, but "like a rolling stone" and "like it loud" do not.
            is_seed = follows_like and (part.phrase not in FUNCTION_WORDS or following in _JOINS)
            is_whole = length == len(parts) or part.is_prefix
            concept = None if part.is_quoted else _concept(known, part.phrase)
            artist = known.artist_named(part.phrase)
            if part.is_quoted or concept:
                # Jungle is a band and jungle a style. Boston is a band before it is a town.
                is_name = part.is_capitalised or not (concept and concept.is_quality)
                is_name &= is_seed or (is_whole and not part.is_quoted)
            else:
                is_name = is_seed or is_whole or not _is_ordinary(known, part.phrase)
            artist = artist if is_name else None
            if concept or artist:
                break
        forms = part.forms(spellings)
        if artist and (is_seed or not concept):
            name = Part(analyse_one(artist)).forms(spellings)
            term = Term(list(dict.fromkeys([*forms, *filter(None, name)])), artist=artist)
        elif part.is_quoted:
            term = Term(forms, is_quoted=True)
        else:
            is_word = length == 1 and not part.is_prefix
            others = artists_words(snapshot).other_forms(part.phrase) if is_word else []
            term = Term(forms, others, concept, artist)
        yield part, term
        is_listing = follows_like and bool(term.artist or part.phrase in _LINKS)
        follows_like = part.phrase in _LIKE or is_listing
        first += length


def _joinable(parts: Sequence[Part]) -> int:
    """How many of the first parts are plain words in a row."""
    rest = [] if parts[0].is_quoted else parts[1:_LONGEST_NAME]
    breaks = (n for n, part in enumerate(rest, 1) if part.is_quoted or part.follows_or)
    return next(breaks, len(rest) + 1)


def _concept(known: Concepts, phrase: str) -> Concept | None:
    """What a phrase describes. A name, such as Slayer, is not read as a plural."""
    forms = [
        phrase,
        *(() if phrase in known.names and not is_everyday(phrase) else _plain_forms(phrase)),
    ]
    return next(filter(None, map(known.described_by, forms)), None)


def _is_ordinary(known: Concepts, phrase: str) -> bool:
    """Such words are a name only as the whole of what is asked, or after "like"."""
    return is_everyday(phrase) or all(map(known.described_by, phrase.split(" ")))


def _plain_forms(phrase: str) -> Iterator[str]:
    """What a plural or a comparative may come from: rappers, heavier, sadder, denser."""
    for ending, plain in _ENDINGS.items():
        form, found = re.subn(f"(?<=...)(?:{ending})$", plain, phrase)
        if found:
            yield form


def _changes(part: Part, term: Term) -> Iterator[Change]:
    if term.artist and part.phrase.removeprefix("the ") not in (
        analyse_one(term.artist) or term.artist
    ):
        yield Change(part.phrase, [term.artist], "name")
