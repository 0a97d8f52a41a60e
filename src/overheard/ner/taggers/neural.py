"""The most accurate tagger: a frozen encoder from the Hugging Face hub with a small adapter.

The adapter is a low-rank change to each of the encoder's linear layers (Hu et al. 2021), an
embedding of each token's case and lexicon hints, and the layer that scores the tags.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from threading import Lock
from typing import Any, Self

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from overheard.errors import UnavailableError
from overheard.ner.taggers import crf
from overheard.ner.taggers.lessons import CUE_CODES, cues, lessons, like_lengths
from overheard.ner.taggers.lexicon import Lexicon
from overheard.ner.taggers.tokens import Arrays, Ints, Tokens, ranges, tokenise
from overheard.progress import report
from overheard.records import Mention
from overheard.sources.labelled import LabelledPost

ENCODER = "FacebookAI/roberta-base"

_RANK = 16
_STRENGTH = 2.0
_PIECES = 5  # of one token, so that a whole window fits in the encoder's 512 positions
_POSTS_AT_ONCE = 2048
_PIECES_TO_TAG = 512
_PIECES_TO_LEARN = 360


class NeuralModel(nn.Module):
    def __init__(self, encoder_name: str, lexicon: Lexicon, rng: np.random.Generator) -> None:
        super().__init__()
        self.encoder_name, self.lexicon = encoder_name, lexicon
        self.tokenizer, self.encoder = _fetch(encoder_name)
        self.encoder.requires_grad_(False).eval()
        self.width: int = self.encoder.config.hidden_size

        def drawn(rows: int, columns: int) -> Tensor:
            return torch.from_numpy(rng.normal(0, (3 * columns) ** -0.5, (rows, columns))).float()

        self.linears = [
            module
            for name, module in self.encoder.named_modules()
            if isinstance(module, nn.Linear) and "pooler" not in name
        ]
        self.down = nn.ParameterList(drawn(_RANK, layer.in_features) for layer in self.linears)
        self.up = nn.ParameterList(torch.zeros(layer.out_features, _RANK) for layer in self.linears)
        self.cue_inputs = nn.Parameter(torch.zeros(CUE_CODES, 32))
        self.cue_projection = nn.Parameter(drawn(self.width, 32))
        self.head = nn.Parameter(drawn(crf.TAGS, 2 * self.width))
        self.head_bias = nn.Parameter(torch.zeros(crf.TAGS))
        self._merged, self._merging = False, Lock()

    def tag(self, texts: Sequence[str]) -> list[list[Mention]]:
        self._merge()
        found = []
        for start in range(0, len(texts), _POSTS_AT_ONCE):
            chunk = texts[start : start + _POSTS_AT_ONCE]
            tokens = tokenise(chunk)
            pieces, codes = self._pieces(tokens), cues(tokens, self.lexicon)
            scores = np.empty((len(tokens.form), crf.TAGS), np.float32)
            for group in like_lengths(self._sizes(tokens), _PIECES_TO_TAG):
                lengths = tokens.lengths[group]
                batch = ranges(tokens.firsts[group], lengths)
                words = [pieces[form] for form in tokens.form[batch]]
                with torch.inference_mode():
                    scores[batch] = self(words, codes[batch], lengths).numpy()
            found += crf.decode(scores, tokens, chunk)
        return found

    def study(self, posts: Sequence[LabelledPost], background: Sequence[str] = ()) -> None:
        """Note the names in ``posts``, before learning from them."""
        self.lexicon = self.lexicon.extended(posts, background)

    def learn(
        self, posts: Sequence[LabelledPost], rng: np.random.Generator, rate: float = 0.001
    ) -> None:
        """Take one pass of gradient descent over ``posts``."""
        if self._merged:
            self.encoder.load_state_dict(_fetch(self.encoder_name)[1].state_dict())
            self._merged = False
        trained = list(self._adapter().values())
        optimiser = torch.optim.AdamW(trained, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
        hooks = [
            layer.register_forward_hook(partial(_adapted, down, up))
            for layer, down, up in zip(self.linears, self.down, self.up, strict=True)
        ]
        try:
            for lesson in lessons(posts, self.lexicon, _PIECES_TO_LEARN, rng, self._sizes):
                pieces = self._pieces(lesson.tokens)
                for batch, lengths, pace in lesson.batches:
                    # Hiding a few words teaches it to read their context.
                    hidden = rng.random(len(batch)) < 0.04
                    words = [
                        [self.tokenizer.mask_token_id] if hide else pieces[form]
                        for form, hide in zip(lesson.tokens.form[batch], hidden, strict=True)
                    ]
                    scores = self(words, lesson.cues[batch], lengths)
                    slope = crf.gradient(
                        scores.detach().numpy(), lesson.tags[batch], crf.Packing(lengths)
                    )
                    scores.backward(torch.from_numpy(slope / _PIECES_TO_LEARN))
                    nn.utils.clip_grad_norm_(trained, 1.0)
                    optimiser.param_groups[0]["lr"] = rate * pace
                    optimiser.step()
                    optimiser.zero_grad()
        finally:
            for hook in hooks:
                hook.remove()

    def forward(self, words: list[list[int]], codes: Ints, lengths: Ints) -> Tensor:
        """Each token's scores, from its word pieces and cues."""
        widths = np.array(list(map(len, words)))
        sizes = np.add.reduceat(widths, np.cumsum(lengths) - lengths)
        shape = (len(sizes), sizes.max() + 2)
        places = ranges(np.arange(len(sizes)) * shape[1] + 1, sizes)
        ids = np.full(shape, self.tokenizer.pad_token_id)
        ids.flat[places] = np.concatenate(words)
        ids[:, 0] = self.tokenizer.cls_token_id
        ids[np.arange(len(sizes)), sizes + 1] = self.tokenizer.sep_token_id

        inputs = self.encoder.get_input_embeddings()(torch.from_numpy(ids.ravel()))
        hints = self.cue_inputs[np.repeat(codes, widths, axis=0)].sum(1) @ self.cue_projection.T
        inputs = inputs.index_add(0, torch.from_numpy(places), hints.to(inputs.dtype))
        states = self.encoder(
            inputs_embeds=inputs.view(*shape, -1),
            attention_mask=torch.from_numpy(np.arange(shape[1]) < sizes[:, None] + 2),
        ).last_hidden_state.flatten(0, 1)
        ends = np.cumsum(widths)
        outer = torch.hstack([states[places[ends - widths]], states[places[ends - 1]]])
        return nn.functional.linear(outer.float(), self.head, self.head_bias)

    def to_arrays(self) -> Arrays:
        adapter = {name: values.detach().half().numpy() for name, values in self._adapter().items()}
        return {**self.lexicon.to_arrays(), "encoder": np.array(self.encoder_name), **adapter}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        model = cls(str(arrays["encoder"]), Lexicon.from_arrays(arrays), np.random.default_rng(0))
        for name, values in model._adapter().items():
            values.data = torch.from_numpy(arrays[name].reshape(values.shape)).float()
        return model

    def _adapter(self) -> dict[str, nn.Parameter]:
        return {name: values for name, values in self.named_parameters() if values.requires_grad}

    def _merge(self) -> None:
        """Fold the adapter into the encoder's weights, which is quicker to run."""
        with self._merging:
            if self._merged:
                return
            for layer, down, up in zip(self.linears, self.down, self.up, strict=True):
                changed = torch.addmm(layer.weight.float(), up.data, down.data, alpha=_STRENGTH)
                layer.weight.data = changed.to(layer.weight.dtype)
            self._merged = True

    def _pieces(self, tokens: Tokens) -> list[list[int]]:
        """The encoder's word pieces for each form."""
        words = list(map(_spelling, tokens.forms, tokens.plain))
        encoded = self.tokenizer(words, add_special_tokens=False)["input_ids"] if words else []
        return [ids[:_PIECES] or [self.tokenizer.unk_token_id] for ids in encoded]

    def _sizes(self, tokens: Tokens) -> Ints:
        """The word pieces in each window, with the two that enclose it."""
        widths = np.array(list(map(len, self._pieces(tokens))), np.int64)[tokens.form]
        return np.add.reduceat(widths, tokens.firsts) + 2


def _spelling(form: str, plain: str) -> str:
    """A token as the encoder knows it best: a word always follows a space."""
    if plain in ("://", "&"):
        return " link" if plain == "://" else " &"
    space = " " if form[0].isspace() or form[0].isalnum() else ""
    return space + form.strip()[:40].encode(errors="replace").decode()


def _adapted(
    down: Tensor, up: Tensor, _: nn.Module, inputs: tuple[Tensor], outputs: Tensor
) -> Tensor:
    narrow = inputs[0].flatten(0, -2) @ down.to(outputs.dtype).T
    changed = torch.addmm(outputs.flatten(0, -2), narrow, up.to(outputs.dtype).T, alpha=_STRENGTH)
    return changed.view_as(outputs)


def _fetch(name: str) -> tuple[Any, Any]:
    """The tokenizer and the encoder. The hub is asked only if they are not on this machine."""
    # Where the processor has it, bfloat16 is about four times as quick; elsewhere it is slower.
    dtype = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32

    def load(offline: bool) -> tuple[Any, Any]:
        where: dict[str, Any] = {"local_files_only": offline, "trust_remote_code": False}
        encoder = AutoModel.from_pretrained(
            name, dtype=dtype, use_safetensors=True, attn_implementation="eager", **where
        )
        tokenizer = AutoTokenizer.from_pretrained(name, **where)
        if len(tokenizer) < 100:  # what Transformers makes when the vocabulary is not there yet
            raise OSError("its tokenizer has no vocabulary")
        return tokenizer, encoder

    with _quietly():
        with suppress(OSError, ValueError):
            return load(offline=True)
        report(f"Fetching {name}", 0)
        try:
            return load(offline=False)
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"Cannot get the encoder {name} from the Hugging Face hub. Check its name and "
                "connect once, or use --model fast."
            ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back Transformers' bars, and its warnings about the layers that we do not use."""
    settings: Any = transformers.logging
    verbosity, bars = settings.get_verbosity(), settings.is_progress_bar_enabled()
    settings.set_verbosity_error()
    settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        if bars:
            settings.enable_progress_bar()
