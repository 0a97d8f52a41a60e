"""Encoders from the Hugging Face hub, for the tagger and the similarity of the ``neural`` extra."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from overheard.errors import UnavailableError
from overheard.progress import report


def fetch_encoder(name: str, instead: str) -> tuple[Any, Any]:
    """The tokenizer and the encoder. The hub is asked only if they are not on this machine.

    ``instead`` is the option that an error offers to someone who cannot get them.
    """
    try:
        import torch
        from transformers import AutoModel, AutoTokenizer
    except ImportError as error:
        raise UnavailableError(
            f"This needs PyTorch. Run: pip install 'overheard[neural]', or use {instead}."
        ) from error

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
                f"connect once, or use {instead}."
            ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back Transformers' bars, and its warnings about the layers that we do not use."""
    import transformers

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
