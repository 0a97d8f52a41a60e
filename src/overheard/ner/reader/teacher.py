"""A multilingual encoder, adapted with LoRA to give the same scores as the classifier."""

from threading import Lock
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from overheard.hub import fetch_encoder
from overheard.ner.reader.heads import SCORES
from overheard.ner.reader.spelling import emoji_words, unstretched
from overheard.ner.taggers.arrays import Arrays, Floats
from overheard.ner.taggers.crf import length_buckets
from overheard.ner.taggers.lora import LowRank, padded, piece_counts
from overheard.text.tokens import Ints, Tokens, ranges

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_RANK = 24
_FIXED_LAYERS = 4
_PIECES = 5  # of one token, so that a whole window fits in the encoder's 512 positions
_PIECES_AT_ONCE = 768
_WORD_START = "▁"


class Teacher(nn.Module):
    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self.tokenizer, self.encoder = fetch_encoder(ENCODER, "--model fast")
        self.encoder.requires_grad_(False).eval()
        self.low_rank = LowRank(self.encoder.encoder.layer[_FIXED_LAYERS:], _RANK, rng)
        self.down, self.up = self.low_rank.down, self.low_rank.up
        self.head = nn.Linear(self.encoder.config.hidden_size, SCORES)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self._in_use = Lock()

    def scores(self, tokens: Tokens) -> Floats:
        """Each token's scores."""
        scores = np.empty((len(tokens.form), SCORES), np.float32)
        with self._in_use, torch.no_grad():
            self.low_rank.merge()
            pieces = self.pieces(tokens)
            for group in length_buckets(piece_counts(pieces, tokens), _PIECES_AT_ONCE):
                lengths = tokens.lengths[group]
                batch = ranges(tokens.firsts[group], lengths)
                states = self([pieces[form] for form in tokens.form[batch]], lengths)
                scores[batch] = self.head(states).numpy()
        return scores

    def forward(self, words: list[list[int]], lengths: Ints) -> Tensor:
        """Each token's state, which is the mean over its word pieces."""
        inputs, places, widths = padded(self.tokenizer, words, lengths)
        states = self.encoder(**inputs).last_hidden_state.flatten(0, 1).float()
        word = torch.from_numpy(np.repeat(np.arange(len(words)), widths))
        sums = torch.zeros(len(words), states.shape[1]).index_add(0, word, states[places])
        return sums / torch.from_numpy(widths)[:, None]

    def pieces(self, tokens: Tokens) -> list[list[int]]:
        """The encoder's word pieces for each form."""
        words = list(map(_spelling, tokens.forms, tokens.plain, tokens.is_emoji))
        encoded = self.tokenizer(words, add_special_tokens=False)["input_ids"] if words else []
        space, unknown = self.tokenizer.convert_tokens_to_ids([_WORD_START, "<unk>"])
        return [[id for id in ids if id != space][:_PIECES] or [unknown] for ids in encoded]

    def trained(self) -> dict[str, nn.Parameter]:
        return {name: values for name, values in self.named_parameters() if values.requires_grad}

    def to_arrays(self) -> Arrays:
        return {name: values.detach().half().numpy() for name, values in self.trained().items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        teacher = cls(np.random.default_rng(0))
        for name, values in teacher.trained().items():
            values.data = torch.from_numpy(arrays[name].reshape(values.shape)).float()
        return teacher


def _spelling(form: str, plain: str, is_emoji: bool) -> str:
    """A token as the encoder knows it best."""
    if is_emoji:
        return "*" + " ".join(emoji_words(form))
    if plain == "://":
        return "link"
    if plain[0] in "@&":
        return plain[0]
    word = form.strip()[:40].replace("’", "'").encode(errors="replace").decode()
    return unstretched(word.lower() if word.isupper() and len(word) > 1 else word)
