"""The schedule helps the other way: a mention of what is on air takes its name from the play."""

from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from overheard.ner.onair.tracks import Track
from overheard.ner.repertoire import name_keys
from overheard.ner.spelling import allowed_edits
from overheard.ner.titles import Title, agreement, parse_titles
from overheard.ner.wording import key_of, terms_of


def names_from_plays(mentions: Sequence[tuple[str, str, str | None, Track]]) -> list[str | None]:
    """The name for each mention, given its text, label, present name and its post's track."""
    texts = list({text for text, *_ in mentions})
    keys = {text: key_of(terms.split()) for text, terms in zip(texts, terms_of(texts), strict=True)}
    works = list(
        {
            each
            for text, label, name, _ in mentions
            if label == "Work"
            for each in (text, name or "")
        }
    )
    titles = dict(zip(works, parse_titles(works), strict=True))

    def named(text: str, label: str, name: str | None, track: Track) -> str | None:
        if label == "Contributor":
            return _contributor(keys[text], track, may_be_misspelt=name is None) or name
        # In "Beethoven 5 beats Mahler 5", the catalogue has already told the two apart.
        is_other = agreement(titles[name or ""], track.title) is None
        return track.name if not is_other and _is_work(keys[text], titles[text], track) else name

    answers = {mention: named(*mention) for mention in set(mentions)}
    return [answers[mention] for mention in mentions]


def _contributor(key: str, track: Track, may_be_misspelt: bool) -> str | None:
    people = {key: cue.name for key, cue in track.cues.items() if cue.role != "work"}
    edits = allowed_edits(len(key) - 1) if may_be_misspelt and key else 0
    nearest = process.extractOne(key, people.keys(), scorer=OSA.distance, score_cutoff=edits)
    return people[nearest[0]] if nearest else None


def _is_work(key: str, said: Title, track: Track) -> bool:
    agreed = agreement(said, track.title)
    if agreed is None:
        return False
    keys = [key, *name_keys(said.names + said.part)]
    if any(key in track.cues and track.cues[key].role == "work" for key in keys):
        return True
    if key.removesuffix("th") == str(track.title.number):
        return True
    return bool(agreed) and not said.names
