"""A frozen encoder from the Hugging Face hub, and the few weights that make it score tags.

Those are a low-rank adaptation of its linear layers (LoRA, Hu et al. 2021), an embedding of each
token's case and lexicon hints, and the layer that scores the tags.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from overheard.errors import InputError
from overheard.hub import fetch_encoder
from overheard.ner.taggers import crf
from overheard.ner.taggers.arrays import Arrays, Floats
from overheard.ner.taggers.batches import CUE_CODES, training_chunks
from overheard.ner.taggers.lexicon import Lexicon
from overheard.sources.labelled import LabelledPost
from overheard.text.tokens import Ints, Tokens, ranges

_RANK = 16
_LORA_SCALE = 2.0
_PIECES = 5  # of one token, so that a whole window fits in the encoder's 512 positions
_PIECES_TO_TAG = 512
_PIECES_TO_TRAIN = 288

# These start from nothing and can learn faster. At such rates the encoder's layers would collapse.
_RATE_MULTIPLIERS = {"cue_inputs": 20, "head": 3}

# An encoder's top layers serve the task it was trained for, and its lowest need no change.
_KEPT_SHARE, _FIXED_SHARE = 3 / 4, 1 / 4


class LowRank:
    """Trainable changes of low rank to the linear layers within some ``layers``."""

    def __init__(self, layers: Iterable[nn.Module], rank: int, rng: np.random.Generator) -> None:
        self._linears = [m for layer in layers for m in layer.modules() if isinstance(m, nn.Linear)]
        self.down = nn.ParameterList(_drawn(rank, each.in_features, rng) for each in self._linears)
        self.up = nn.ParameterList(torch.zeros(each.out_features, rank) for each in self._linears)
        self._originals: list[Tensor] = []

    def merge(self) -> None:
        """Fold the changes into the layers' weights, which is quicker to run."""
        if self._originals:
            return
        for layer, down, up in zip(self._linears, self.down, self.up, strict=True):
            self._originals.append(layer.weight.data)
            changed = torch.addmm(layer.weight.float(), up, down, alpha=_LORA_SCALE)
            layer.weight.data = changed.to(layer.weight.dtype)

    @contextmanager
    def training(self) -> Iterator[None]:
        """Apply the changes beside the layers' own weights, so that gradients reach them."""
        for layer, original in zip(self._linears, self._originals, strict=False):
            layer.weight.data = original
        self._originals = []
        with ExitStack() as hooks:
            for layer, down, up in zip(self._linears, self.down, self.up, strict=True):
                hooks.enter_context(layer.register_forward_hook(partial(_adapted, down, up)))
            yield


class LoraEncoder(nn.Module):
    def __init__(self, encoder_name: str, rng: np.random.Generator) -> None:
        super().__init__()
        self.encoder_name = encoder_name
        self.tokenizer, self.encoder = fetch_encoder(encoder_name, "--model fast")
        self.encoder.requires_grad_(False).eval()
        layers = next((m for m in self.encoder.modules() if isinstance(m, nn.ModuleList)), None)
        if not layers or None in (self.tokenizer.cls_token_id, self.tokenizer.mask_token_id):
            raise InputError(f"{encoder_name} is not an encoder of BERT's kind.")
        fixed = int(len(layers) * _FIXED_SHARE)
        del layers[max(int(len(layers) * _KEPT_SHARE), 6) :]
        self._adapted_layers = list(layers)[fixed:]
        self._low_rank = LowRank(self._adapted_layers, _RANK, rng)
        self.down, self.up = self._low_rank.down, self._low_rank.up

        width = self.encoder.config.hidden_size
        self.cue_inputs = nn.Parameter(torch.zeros(CUE_CODES, 32))
        self.cue_projection = nn.Parameter(_drawn(width, 32, rng))
        self.head = nn.Parameter(_drawn(crf.TAGS, 2 * width, rng))
        self.head_bias = nn.Parameter(torch.tensor([3.0] + [0.0] * (crf.TAGS - 1)))
        self._in_use = Lock()

    def scores(self, tokens: Tokens, codes: Ints) -> Floats:
        """Each token's score for each tag, given its cues."""
        scores = np.empty((len(tokens.form), crf.TAGS), np.float32)
        with self._in_use, torch.no_grad():
            self._low_rank.merge()
            pieces = self._pieces(tokens)
            for group in crf.length_buckets(piece_counts(pieces, tokens), _PIECES_TO_TAG):
                lengths = tokens.lengths[group]
                batch = ranges(tokens.firsts[group], lengths)
                words = [pieces[form] for form in tokens.form[batch]]
                scores[batch] = self(words, codes[batch], lengths).numpy()
        return scores

    def train_epoch(
        self, posts: Sequence[LabelledPost], lexicon: Lexicon, rng: np.random.Generator, rate: float
    ) -> None:
        """Take one pass of gradient descent over ``posts``."""
        trained = list(self._trained().values())
        groups = [
            {"params": [each], "peak": rate * _RATE_MULTIPLIERS.get(name, 1)}
            for name, each in self._trained().items()
        ]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
        with self._low_rank.training():
            for chunk in training_chunks(posts, lexicon, _PIECES_TO_TRAIN, rng, self._sizes):
                pieces = self._pieces(chunk.tokens)
                for batch, lengths, rate_scale in chunk.batches:
                    # Hiding a few words teaches it to read their context.
                    hidden = rng.random(len(batch)) < 0.03
                    words = [
                        [self.tokenizer.mask_token_id] if hide else pieces[form]
                        for form, hide in zip(chunk.tokens.form[batch], hidden, strict=True)
                    ]
                    scores = self(words, chunk.cues[batch], lengths)
                    slope = crf.gradient(
                        scores.detach().numpy(), chunk.tags[batch], crf.Packing(lengths)
                    )
                    scores.backward(torch.from_numpy(slope / _PIECES_TO_TRAIN))
                    nn.utils.clip_grad_norm_(trained, 1.0)
                    for group in optimiser.param_groups:
                        group["lr"] = group["peak"] * rate_scale
                    optimiser.step()
                    optimiser.zero_grad()

    def forward(self, words: list[list[int]], codes: Ints, lengths: Ints) -> Tensor:
        """Each token's scores, from its word pieces and cues."""
        inputs, places, widths = padded(self.tokenizer, words, lengths)
        hints = self.cue_inputs[np.repeat(codes, widths, axis=0)].sum(1) @ self.cue_projection.T

        def with_hints(_: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
            flat = inputs[0].flatten(0, 1)
            flat = flat.index_add(0, torch.from_numpy(places), hints.to(flat.dtype))
            return flat.view_as(inputs[0]), *inputs[1:]

        # The cues go in above the fixed layers, so that no gradient has to pass through those.
        with self._adapted_layers[0].register_forward_pre_hook(with_hints):
            states = self.encoder(**inputs).last_hidden_state.flatten(0, 1)
        ends = np.cumsum(widths)
        outer = torch.hstack([states[places[ends - widths]], states[places[ends - 1]]])
        return nn.functional.linear(outer.float(), self.head, self.head_bias)

    def to_arrays(self) -> Arrays:
        arrays = {name: values.detach().half().numpy() for name, values in self._trained().items()}
        return {"encoder": np.array(self.encoder_name), **arrays}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LoraEncoder":
        adapter = cls(str(arrays["encoder"]), np.random.default_rng(0))
        for name, values in adapter._trained().items():
            values.data = torch.from_numpy(arrays[name].reshape(values.shape)).float()
        return adapter

    def _trained(self) -> dict[str, nn.Parameter]:
        return {name: values for name, values in self.named_parameters() if values.requires_grad}

    def _pieces(self, tokens: Tokens) -> list[list[int]]:
        """The encoder's word pieces for each form."""
        words = list(map(_spelling, tokens.forms, tokens.plain))
        encoded = self.tokenizer(words, add_special_tokens=False)["input_ids"] if words else []
        return [ids[:_PIECES] or [self.tokenizer.unk_token_id] for ids in encoded]

    def _sizes(self, tokens: Tokens) -> Ints:
        return piece_counts(self._pieces(tokens), tokens)


def piece_counts(pieces: list[list[int]], tokens: Tokens) -> Ints:
    """The word pieces in each window, with the two that enclose it, given those of each form."""
    widths = np.array(list(map(len, pieces)), np.int64)[tokens.form]
    return np.add.reduceat(widths, tokens.firsts) + 2


def padded(
    tokenizer: Any, words: list[list[int]], lengths: Ints
) -> tuple[dict[str, Tensor], Ints, Ints]:
    """An encoder's inputs for windows of words, each piece's place there, and each word's width."""
    widths = np.array(list(map(len, words)))
    sizes = np.add.reduceat(widths, np.cumsum(lengths) - lengths)
    shape = (len(sizes), sizes.max() + 2)
    places = ranges(np.arange(len(sizes)) * shape[1] + 1, sizes)
    ids = np.full(shape, tokenizer.pad_token_id)
    ids.flat[places] = np.concatenate(words)
    ids[:, 0] = tokenizer.cls_token_id
    ids[np.arange(len(sizes)), sizes + 1] = tokenizer.sep_token_id
    mask = np.arange(shape[1]) < sizes[:, None] + 2
    inputs = {"input_ids": torch.from_numpy(ids), "attention_mask": torch.from_numpy(mask)}
    return inputs, places, widths


def _drawn(rows: int, columns: int, rng: np.random.Generator) -> Tensor:
    return torch.from_numpy(rng.normal(0, (3 * columns) ** -0.5, (rows, columns))).float()


def _spelling(form: str, plain: str) -> str:
    """A token as the encoder knows it best: a word always follows a space."""
    if plain in ("://", "&"):
        return " link" if plain == "://" else " &"
    space = " " if form[0].isspace() or form[0].isalnum() else ""
    return space + form.strip()[:40].replace("’", "'").encode(errors="replace").decode()


def _adapted(
    down: Tensor, up: Tensor, _: nn.Module, inputs: tuple[Tensor], outputs: Tensor
) -> Tensor:
    narrow = inputs[0].flatten(0, -2) @ down.to(outputs.dtype).T
    changed = torch.addmm(outputs.flatten(0, -2), narrow, up.to(outputs.dtype).T, alpha=_LORA_SCALE)
    return changed.view_as(outputs)
