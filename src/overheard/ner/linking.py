"""Give mentions their formal names. A wrong name is worse than none, so doubt gives None."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.repertoire import Work, name_keys
from overheard.catalogue.titles import Title, parse_titles
from overheard.catalogue.wording import is_rare, key_of, terms_of
from overheard.ner.attachment import ADJOINING, candidates
from overheard.records import Mention
from overheard.text.everyday import everyday_words

#: A name or a title that more contributors than this go by identifies nothing.
_MAX_MAKERS = 5


def link_mentions(
    texts: Sequence[str], posts: Sequence[Sequence[Mention]], catalogue: Catalogue
) -> list[list[Mention]]:
    """The mentions of each text, in order, with ``name`` set where it is clear or was given."""
    every = [mention for post in posts for mention in post]
    linker = Linker([(m.text, m.label, m.name) for m in every], catalogue)
    return [linker.link(text, post).mentions for text, post in zip(texts, posts, strict=True)]


class Linked(NamedTuple):
    """A post's mentions, and who made each work that the catalogue can place, by its position."""

    mentions: list[Mention]
    makers: dict[int, str]


class Linker:
    """Looks up all the distinct wordings of a batch at once, then weighs them post by post.

    ``mentions`` gives the text, label and any name of those that it will be asked about.
    """

    def __init__(
        self, mentions: Sequence[tuple[str, str, str | None]], catalogue: Catalogue
    ) -> None:
        named = (each for text, label, name in mentions if label != "Work" for each in (text, name))
        people = [each for each in set(named) if each is not None]
        works = list({text for text, label, _ in mentions if label == "Work"})
        self._names = catalogue.names
        self._could_be = dict(zip(people, map(_if_few, catalogue.names.find(people)), strict=True))
        self._terms = dict(zip(people + works, terms_of(people + works), strict=True))
        self._titles = dict(zip(works, parse_titles(works), strict=True))
        keys = {text: _telling_keys(title) for text, title in self._titles.items()}
        makers = catalogue.makers({key for listed in keys.values() for key in listed})
        self._makers = {
            text: _if_few(next((makers[key] for key in listed if key in makers), ()))
            for text, listed in keys.items()
        }
        wanted = [*self._could_be.values(), *self._makers.values()] if works else []
        self._repertoires = catalogue.repertoires(who for listed in wanted for who in listed)
        self._found: dict[tuple[str, str], Work | None] = {}

    def link(self, text: str, mentions: Sequence[Mention], artists: Sequence[str] = ()) -> Linked:
        """``artists`` are those whom the post is about, whether or not it names them."""
        subjects = [who for artist in artists for who in self._could_be[artist]]
        people = [at for at, mention in enumerate(mentions) if mention.label == "Contributor"]
        could_be = {at: self._could_be[mentions[at].name or mentions[at].text] for at in people}
        # A surname means whoever the same post names in full: "Clara Schumann ... Schumann".
        in_full = {
            terms.rpartition(" ")[2]: who
            for at, who in could_be.items()
            if len(who) == 1 and " " in (terms := self._terms[mentions[at].text])
        }
        could_be = {
            at: in_full.get(self._terms[mentions[at].text], who) for at, who in could_be.items()
        }
        names: dict[int, str] = {}
        makers: dict[int, str] = {}
        for at, mention in enumerate(mentions):
            if mention.label == "Work":
                around = candidates(text, mentions, at)
                if found := self._work_among(mention, around, mentions, could_be, subjects):
                    who, work = found
                    names[at] = work.name
                    # Anyone may cover a song, but a symphony stays its composer's.
                    is_in_post = who in subjects or (who,) in could_be.values()
                    if is_in_post or work.title.forms or work.title.opus:
                        makers[at] = who
        names |= {at: who[0] for at, who in could_be.items() if len(who) == 1}
        named = [
            replace(mention, name=names[at]) if at in names and not mention.name else mention
            for at, mention in enumerate(mentions)
        ]
        return Linked(named, makers)

    def _work_among(
        self,
        mention: Mention,
        around: list[tuple[float, int]],
        mentions: Sequence[Mention],
        could_be: dict[int, tuple[str, ...]],
        subjects: Sequence[str],
    ) -> tuple[str, Work] | None:
        """Find the maker and the work, which may settle a name: the Strauss of the Blue Danube."""
        title = self._titles[mention.text]
        is_named = bool(_telling_keys(title) or title.opus)
        for distance, near in around:
            found = {
                who: work
                for who in could_be[near]
                if (work := self._work_of(who, mentions[near].text, mention.text))
            }
            if len(found) == 1:
                could_be[near] = tuple(found)
                return found.popitem()
            # "Violin Concerto" belongs to the name beside it, known or not, and to no other.
            is_beside = distance <= ADJOINING
            has_works = any(self._has_works(who) for who in could_be[near])
            if (is_beside or has_works) and not is_named:
                return None
            if is_beside and has_works and not title.opus:
                return None
        if len(own := self._works_by(subjects, mention.text)) == 1:
            return own[0]
        works = self._works_by(self._makers[mention.text], mention.text)
        best = [each for each in works if each[1].source == min(work.source for _, work in works)]
        if len({work.name for _, work in best}) != 1:
            return None
        # With its maker not in the post, a title is named if it is the work's own, as a cover's is.
        # A nickname must have several words, not all of them everyday, and be no one else's.
        words = self._terms[mention.text].split()
        is_own = key_of(words) == _own_key(best[0][1].name)
        is_credited = bool(around) and around[0][0] <= ADJOINING
        is_plain = len(words) > 1 and not everyday_words().issuperset(words) and not is_credited
        is_described = bool(title.opus) or (bool(title.forms) and len(words) > 1)
        return best[0] if is_own or is_plain or is_described else None

    def _works_by(self, contributors: Sequence[str], text: str) -> list[tuple[str, Work]]:
        return [(who, work) for who in contributors if (work := self._work_of(who, "", text))]

    def _has_works(self, who: str) -> bool:
        return who in self._repertoires and bool(self._repertoires[who].by_whole)

    def _work_of(self, who: str, called: str, text: str) -> Work | None:
        if not self._has_works(who):
            return None
        repertoire = self._repertoires[who]
        if called and (both := repertoire.by_name.get(self._key(called) + self._key(text))):
            return both[0]  # a nickname that takes in the name: "Rach 2"
        if (who, text) not in self._found:
            self._found[who, text] = repertoire.find(self._titles[text])
        return self._found[who, text]

    def _key(self, text: str) -> str:
        return key_of(self._terms[text].split())


@lru_cache(maxsize=65_536)
def _own_key(name: str) -> str:
    """The key of a work's title, or of a part's without that of the whole."""
    return key_of(terms_of([name.rpartition(": ")[2]])[0].split())


def _if_few(contributors: Sequence[str]) -> tuple[str, ...]:
    return tuple(contributors) if len(contributors) <= _MAX_MAKERS else ()


def _telling_keys(title: Title) -> list[str]:
    """The keys under which a title could identify a work with no contributor to go by."""
    telling = [
        name
        for name in title.part + title.names
        if " " in name.removeprefix("the ") or any(map(is_rare, name.split()))
    ]
    return [*(name + number for name, number in sorted(title.opus)), *name_keys(telling)]
