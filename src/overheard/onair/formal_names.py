"""Give a mention of what is on air the formal name that the play has for it."""

from collections.abc import Sequence
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import OSA

from overheard.catalogue.repertoire import name_keys
from overheard.catalogue.spelling import allowed_edits
from overheard.catalogue.titles import Title, agreement, parse_titles
from overheard.catalogue.wording import key_of, terms_of
from overheard.onair.tracks import Cue, Track


def names_from_plays(mentions: Sequence[tuple[str, str, str | None, Track]]) -> list[str | None]:
    """The name for each mention, given its text, label, present name and its post's track."""
    texts = list({text for text, *_ in mentions})
    keys = {text: key_of(terms.split()) for text, terms in zip(texts, terms_of(texts), strict=True)}
    works = [(text, name or "") for text, label, name, _ in mentions if label == "Work"]
    wordings = list({wording for work in works for wording in work})
    titles = dict(zip(wordings, parse_titles(wordings), strict=True))

    def named(text: str, label: str, name: str | None, track: Track) -> str | None:
        cue = _cue(keys[text], track, label == "Work", may_be_misspelt=name is None)
        if label == "Contributor":
            return cue.name if cue else name
        # In "Beethoven 5 beats Mahler 5", the catalogue has already told the two apart.
        if any(agreement(titles[each], track.title) is None for each in (text, name or "")):
            return name
        return track.name if cue or is_work(keys[text], titles[text], track) else name

    return [named(*mention) for mention in mentions]


def _cue(key: str, track: Track, of_work: bool, may_be_misspelt: bool) -> Cue | None:
    people = (credit.cues.items() for credit in reversed(track.credits))
    cues = track.cues if of_work else dict(chain.from_iterable(people))
    edits = allowed_edits(len(key) - 1) if may_be_misspelt and key else 0
    nearest = process.extractOne(key, cues.keys(), scorer=OSA.distance, score_cutoff=edits)
    return cues[nearest[0]] if nearest else None


def is_work(key: str, said: Title, track: Track) -> bool:
    """Whether a title, with this key and these parts, is the track's."""
    keys = name_keys(said.names + said.part)
    if any(key in track.cues for key in keys):
        return True
    if key.removesuffix("th") == str(track.title.number):
        return True
    return bool(agreement(said, track.title)) and not said.names
