"""How a post stands to the broadcast, whatever music it names: asking, pointing, looking back."""

from typing import NamedTuple

import polars as pl

from overheard.ner.vocabulary import FORMS, INSTRUMENTS, word_set
from overheard.text.analysis import URL, fold

#: What "this" or "that" can point at on air. Several are other things too, without a pointer.
_HEARD = (
    (FORMS | INSTRUMENTS | {f"{instrument}s" for instrument in INSTRUMENTS})
    - {"mass", "march", "wind", "winds", "string", "keyboard", "dance", "romance", "canon"}
) | word_set(
    """piece song track tune music melody movement aria duet chorus verse riff solo bassline bass
    beat groove intro outro opening ending finale coda cadenza climax crescendo chord chords
    harmony harmonies lyrics vocal vocals voice voices singer singers singing playing performance
    recording rendition version arrangement remix orchestration tempo soloist pianist violinist
    cellist organist guitarist drummer conductor composer soprano mezzo tenor baritone
    countertenor choir orchestra band drums timpani sax synth synths woodwind anglais motet anthem
    hymn carol ballad banger bop earworm"""
)
#: Words that show a post to be about music.
MUSIC_WORDS = (_HEARD - word_set("opening ending beat version performance playing")) | word_set(
    """songs tracks tunes pieces album albums sing sings sang sung singalong conducting conducts
    composed songwriter minimalism minimalist britpop disco motown soul funk opera ballet karaoke
    dancefloor headbanging humming hum speakers volume headphones blasting belting crank cranked
    louder airplay falsetto notes melodies rhythm dance dancing bars
    drum rocked rocking rocks trebles funkier"""
)
#: Words of someone who is listening, though perhaps not to what they write about.
LISTENING_WORDS = word_set(
    "radio listen listening hear heard hearing playing played plays play sounds sound air airwaves"
)
_PRAISE = word_set(
    """gorgeous beautiful beautifully stunning sublime glorious wonderful lovely exquisite heavenly
    divine magical magnificent haunting breathtaking astonishing extraordinary incredible amazing
    fantastic brilliant superb marvellous fabulous thrilling electrifying mesmerising mesmerizing
    hypnotic spellbinding ravishing moving soothing calming peaceful uplifting catchy funky epic
    perfect perfection flawless bliss blissful magic genius masterpiece classic timeless iconic
    legend legends legendary underrated overrated heartbreaking goosebumps chills shivers slaps"""
)
#: Words of someone whom the music has got to.
REACTION_WORDS = _PRAISE | word_set(
    """love loving loved adore favourite favorite fave best greatest tears crying cry sobbing wow
    yes yess yesss omg never always memories nostalgia throwback rip"""
)
_OTHER_TOPICS = """weather traffic presenter presenters host dj show programme program station
    interview guest news bulletin forecast quiz competition advert adverts ad ads app signal stream
    podcast phone-in caller jingle story joke cake coffee tea train bus match goal photo view"""

# Clause ends are kept as " | ", so that a pattern can tell "love this" from "love this weather".
_END = r"(?: \|| $)"
_NOUN = f"(?:{'|'.join(sorted(_HEARD))})"
_GOOD = f"(?:{'|'.join(sorted(_PRAISE))}|good|great|nice|special|awful|dreadful|dire|something)"
_MODIFIER = r"(?:[a-z]{4,}|new|old|big|sad|top|cor|low|2nd|1st|3rd|and)"
_THIS = r"(?:this|that)(?: (?:last )?one)?"
_POINTS = (
    rf" (?:this|that|these|those|what an?|such an?|whose)(?: {_MODIFIER}){{0,3}} {_NOUN} ",
    rf" (?:the|last|current|previous|best|greatest)(?: {_MODIFIER})? {_NOUN}(?: [a-z]+){{0,3}}"
    rf" (?:right now|right here|just now|on now|on air|playing|just played|here|in this|on this|is|was|has) ",
    rf" (?:what|who)(?:s|(?: on earth| the \w+)? (?:is|was|are)) {_THIS}"
    rf"(?:{_END}| (?:called|by|playing|singing|on|youre|you|please|im|i|its|and|from)\b)",
    rf" (?:what|which)(?: {_MODIFIER})? {_NOUN} (?:is|was) (?:this|that|playing|on) ",
    r" (?:what|who|whatever|whoever) (?:this|that) (?:is|was) ",
    r" what(?:s| is| was)(?: currently| just)? (?:playing|being played|on (?:right )?now|on air) ",
    r" what (?:am i|are we|was i|did i just|are you|have i just) (?:listen\w*|hear\w*|playing) ",
    r" who(?:ever)?(?:s| is| was)? (?:sings|sang|singing|composed|conducting|performing) ",
    rf" who(?:ever)?(?:s| is| was)? (?:wrote|playing|plays|did|does) (?:this|that|the {_NOUN}) ",
    rf" (?:who|what)(?:s| is| was| are)(?: the name of)? (?:the|on)(?: {_MODIFIER})? {_NOUN} ",
    rf" {_THIS}(?:s| is| was| sounds)(?: [a-z]+){{0,3}} {_GOOD}{_END}",
    rf" {_THIS} (?:slaps|rocks|goes hard|is (?:a|my) (?:tune|jam|banger|bop)) ",
    rf" (?:love|loving|loved|adore|enjoying|enjoyed|heard|playing|for) {_THIS}"
    rf"(?:{_END}| (?:in|for|since|so much|before)\b)",
    r" (?:than|as|like) this one | on this(?: \| | when | one | $)",
    r" (?:turn\w*|crank\w*) (?:it|this|that)(?: one)?(?: right)? up |shazam",
    r"(?:^|\|)(?: (?:absolute|total|proper|top|great|oh))? (?:tu+ne+|cho+n|banger|brav[oai]+)"
    + _END,
)
_REQUESTS = (
    r" (?:can|could|would|will|may) (?:you|u|we|i|someone|somebody)(?: [a-z]+){0,2}"
    r" (?:play|have|get|hear|put|spin|squeeze|fit|stick|do|request|dedicate|give) ",
    r" (?:please|pls|plz|to)(?: \|)? (?:spin|put on|stick on) | (?:please|pls|plz)(?: \|)? play ",
    r"(?:^|\|)(?: (?:go on|now|oi|just|dj|and))? (?:play|spin|put on|stick on|give us|bring on) ",
    r" any (?:chance|hope|plans) | (?:how|what) about | request(?:s|ing)? | dedicat(?:e|ion) ",
    r" (?:id|wed|would|d)(?: [a-z]+)? (?:love|like|be [a-z]+) (?:to hear|to have|some|it if|a bit) ",
    r" (?:hope|hoping|wish|want|need|waiting|dying|longing)(?: [a-z]+){0,3} (?:play|to hear) ",
    r" (?:when|why) (?:are|will|do|dont|does|wont|cant|no|not|never)(?: [a-z]+){0,3} play ",
    r" (?:you|they) (?:should|never|must|ought to|dont)(?: [a-z]+)? play | hoping for ",
    r" (?:more|some|next|later|tomorrow|for my)(?: [a-z0-9]+){0,4}(?: \|)? (?:please|pls|plz) ",
    r" (?:please|pls|plz) (?:more|some|can|could) | about time (?:you|we) | (?:need|want) more ",
    r" (?:wish|if only) (?:you|they|youd|theyd|it was|it were|this was|this were) ",
    r" (?:id|would|much) rather | instead | would have been (?:my|a better|better|nicer) ",
)
_MEANS_THIS = (
    rf" (?:like|of|hear) (?:this|that|it)(?: one)?(?:{_END}| please| again)| hear more{_END}"
)
_LOOKS_BACK = (
    r" (?:that|it)(?: [a-z0-9]+){0,4} was | was that | (?:loved|enjoyed) | that last | brav[oai] "
    r"| just (?:then|played|heard|finished|ended|gone|had) | (?:last|previous) (?:one|piece|song"
    r"|track|tune) | (?:thanks|thank you|cheers|ta)(?: [a-z]+){0,2} for | earlier | before (?:this"
    r"|the news) | (?:minutes|mins|moment|while) ago | still (?:humming|thinking|reeling|buzzing"
    r"|recovering|singing|smiling) "
)
_LOOKS_AHEAD = (
    r" coming up | up next | next up | on next | about to | here comes | is next | ready for "
)
_IS_ELSEWHERE = (
    r" last (?:night|week|weekend|month|year|summer) | next (?:week|month|year) | yesterday "
    r"| tomorrow | tickets? | rehearsals? | rehearsing | on sale | (?:saw|seeing) | to see "
    r"| (?:on|this) (?:mon|tues|wednes|thurs|fri|satur|sun)day | at the weekend "
)


class Stance(NamedTuple):
    """What the phrasing of one post shows."""

    points: bool  # at what is playing: "what is this gorgeous piece?"
    requests: bool
    looks_back: bool
    looks_ahead: bool
    is_elsewhere: bool  # about a concert or another day
    has_other_topic: bool  # the weather, the presenter


def stances(texts: pl.Series) -> list[Stance]:
    """Read every post's stance, a column at a time."""
    clauses = (
        fold(texts)
        .str.replace_all(rf"{URL}|[#@]\w+|'", "")
        .str.replace_all(r"\s-+\s|[^\p{L}\p{N}\s-]+|\n", " | ")
        .str.replace_all(r"[\s-]{2,}|[^\S ]|-", " ")
        .str.replace_all(r" (?:this|that) (?:morning|afternoon|evening|week|time|year)\b", " today")
    )
    text = pl.first()
    return [
        Stance(*flags)
        for flags in (" " + clauses.str.strip_chars() + " ")
        .to_frame()
        .select(
            points=pl.any_horizontal(text.str.contains(pattern) for pattern in _POINTS),
            requests=text.str.contains("|".join(_REQUESTS)) & ~text.str.contains(_MEANS_THIS),
            looks_back=text.str.contains(_LOOKS_BACK),
            looks_ahead=text.str.contains(_LOOKS_AHEAD),
            is_elsewhere=text.str.contains(_IS_ELSEWHERE),
            has_other_topic=text.str.contains(f" (?:{'|'.join(_OTHER_TOPICS.split())}) "),
        )
        .iter_rows()
    ]
