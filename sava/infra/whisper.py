"""Whisper on the CPU, in int8 and without torch. It lives in a worker process."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ctranslate2  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from sava.core.values import Lang, Text
from sava.infra.audio import RATE_HZ, samples_of
from sava.infra.models import fetch_model

FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
FFT, HOP, WINDOW = 400, 160, 30 * RATE_HZ
MOST_PRIMER_TOKENS, TOKENS_PER_S = 160, 12
SILENT_PEAK, NO_SPEECH, UNSURE_LOGPROB = 0.003, 0.6, -1.0
HABIT = 3  # how much likelier a person is to keep to the conversation's language
Floats = NDArray[np.float32]


def _convert(source: Path, target: Path) -> None:
    from ctranslate2 import specs
    from safetensors.numpy import load_file

    config, generation = (json.loads((source / name).read_bytes()) for name in FILES[:2])
    weights = {name.removeprefix("model."): value for name, value in load_file(source / "model.safetensors").items()}

    def linear(part: Any, *names: str) -> None:
        matrices = [weights.pop(f"{name}.weight") for name in names]
        # Keys have no bias.
        biases = [
            weights.get(f"{name}.bias", np.zeros(len(m), m.dtype)) for name, m in zip(names, matrices, strict=True)
        ]
        part.weight, part.bias = np.concatenate(matrices), np.concatenate(biases)

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(part: Any, name: str, *fused: str) -> None:
        for place, letters in zip(part.linear, (*fused, ["out"]), strict=True):
            linear(place, *(f"{name}.{letter}_proj" for letter in letters))
        norm(part.layer_norm, f"{name}_layer_norm")

    sides = "encoder", "decoder"
    model = specs.WhisperSpec(*(config[f"{side}_{size}"] for side in sides for size in ("layers", "attention_heads")))
    for side in sides:
        stack = getattr(model, side)
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    linear(model.encoder.conv1, "encoder.conv1")
    linear(model.encoder.conv2, "encoder.conv2")
    model.decoder.embeddings.weight = model.decoder.projection.weight = weights["decoder.embed_tokens.weight"]
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json")).compile()
    tokens = {id: token for token, id in tokenizer.get_vocab().items()}
    model.register_vocabulary([tokens.get(id, f"<|{id}|>") for id in range(config["vocab_size"])])
    model.config.suppress_ids = generation["suppress_tokens"]
    model.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    model.config.lang_ids = sorted(generation["lang_to_id"].values())
    model.validate()
    model.optimize(quantization="int8")
    model.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


def _mel_filters(bands: int) -> Floats:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mel) and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / step, bands + 2)
    edges_hz = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    bins_hz = np.fft.rfftfreq(FFT, 1 / RATE_HZ)
    corners = (edges_hz[band : band + 3] for band in range(bands))
    return np.array([np.interp(bins_hz, hz, (0, 2 / (hz[2] - hz[0]), 0)) for hz in corners], np.float32)


def _windows(samples: Floats) -> Iterator[Floats]:
    """Whisper hears 30 s at a time. Cut at the quietest fifth of a second in each window's last third."""
    while len(samples) > WINDOW:
        start, span = 2 * WINDOW // 3, RATE_HZ // 5
        end = start + span * int(np.square(samples[start:WINDOW]).reshape(-1, span).sum(axis=1).argmin()) + span // 2
        yield samples[:end]
        samples = samples[end:]
    yield samples


class Whisper:
    def __init__(self, name: str) -> None:
        folder = fetch_model(name, FILES, _convert)
        threads = min(4, os.cpu_count() or 1)
        self._model = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._filters = _mel_filters(self._model.n_mels)

    def ready(self) -> None:
        pass

    def hear(self, recording: bytes, primers: Text, likely: Lang) -> str:
        windows = (w for w in _windows(samples_of(recording)) if np.abs(w).max(initial=0) > SILENT_PEAK)
        return " ".join(filter(None, (self._transcribe(window, primers, likely) for window in windows)))

    def _transcribe(self, samples: Floats, primers: Text, likely: Lang) -> str:
        encoded = self._model.encode(ctranslate2.StorageView.from_array(self._spectrogram(samples)))
        odds = dict(self._model.detect_language(encoded)[0])
        odds[f"<|{likely}|>"] *= HABIT
        lang: Lang = "ru" if odds["<|ru|>"] > odds["<|en|>"] else "en"
        primer = self._tokenizer.encode(f" {primers(lang)}", add_special_tokens=False).ids[-MOST_PRIMER_TOKENS:]
        marks = "startofprev", "startoftranscript", lang, "transcribe", "notimestamps"
        before, *task = (self._tokenizer.token_to_id(f"<|{mark}|>") for mark in marks)
        prompt = [before, *primer, *task]
        (result,) = self._model.generate(
            encoded,
            [prompt],
            beam_size=1,
            # Noise can set it repeating itself. Only half of this length is ever generated.
            max_length=min(448, len(prompt) + 2 * (20 + TOKENS_PER_S * len(samples) // RATE_HZ)),
            return_scores=True,
            return_no_speech_prob=True,
        )
        if result.no_speech_prob > NO_SPEECH or result.scores[0] < UNSURE_LOGPROB:
            return ""
        return str(self._tokenizer.decode(result.sequences_ids[0])).strip()

    def _spectrogram(self, samples: Floats) -> Floats:
        padded = np.pad(np.pad(samples, (0, WINDOW - len(samples))), FFT // 2, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(padded, FFT)[::HOP][:-1]
        power = np.abs(np.fft.rfft(frames * np.hanning(FFT + 1)[:-1])) ** 2
        level = np.log10(np.maximum(self._filters @ power.T, 1e-10))
        return np.ascontiguousarray((np.maximum(level, level.max() - 8)[None] + 4) / 4, np.float32)
