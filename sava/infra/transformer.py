"""Running a small multilingual BERT on the CPU, in int8 and without torch."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2  # type: ignore[import-untyped]
import numpy as np
import sentencepiece

from sava.corpus.meaning import Embedding, Floats
from sava.corpus.terms import WORD
from sava.infra.models import fetch_model

PIECES = "sentencepiece.bpe.model"
FILES = ("config.json", PIECES, "model.safetensors")
POOLING = "1_Pooling/config.json"
# XLM-R's vocabulary is SentencePiece's, shifted by one to make room for these.
START, END, UNKNOWN = 0, 2, 3
MOST_PIECES = 500
PIECES_PER_BATCH = 1024


def _weights(source: Path) -> dict[str, Floats]:
    from safetensors import deserialize

    weights = {}
    for name, tensor in deserialize((source / "model.safetensors").read_bytes()):  # type: ignore[no-untyped-call]
        if tensor["dtype"] == "BF16":  # numpy has no such type, but it is the upper half of a float32
            values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        elif tensor["dtype"] in ("F16", "F32"):
            values = np.frombuffer(tensor["data"], f"float{tensor['dtype'][1:]}").astype(np.float32, copy=False)
        else:
            continue
        weights[name.removeprefix("roberta.").removeprefix("bert.")] = values.reshape(tensor["shape"])
    return weights


def _convert(source: Path, target: Path) -> None:
    from ctranslate2 import specs

    config, weights = json.loads((source / "config.json").read_bytes()), _weights(source)

    def linear(part: Any, *names: str) -> None:
        part.weight, part.bias = (np.concatenate([weights[f"{n}.{k}"] for n in names]) for k in ("weight", "bias"))

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    shape = config["num_hidden_layers"], config["num_attention_heads"]
    encoder = specs.TransformerEncoderSpec(
        *shape, pre_norm=False, activation=specs.Activation.GELU, layernorm_embedding=True
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    # Every token is of the first type, so that embedding goes in with the positions.
    positions = weights["embeddings.position_embeddings.weight"][first:]
    encoder.position_encodings.encodings = positions + weights["embeddings.token_type_embeddings.weight"][0]
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{number}"
        linear(layer.self_attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(layer.self_attention.linear[1], f"{name}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
    model = specs.TransformerEncoderModelSpec(encoder)
    model.register_vocabulary([str(number) for number in range(config["vocab_size"])])
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    model.validate()
    model.optimize(quantization="int8")
    model.save(str(target))
    shutil.copy(source / PIECES, target)
    if head := {name: values for name, values in weights.items() if name.startswith("classifier.")}:
        np.savez(target / "head.npz", allow_pickle=False, **head)
    else:
        shutil.copy(source / POOLING, target / "pooling.json")


class Transformer:
    def __init__(self, folder: Path, threads: int) -> None:
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=threads)
        self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(folder / PIECES))

    def ids(self, text: str) -> list[int]:
        return [piece + 1 if piece else UNKNOWN for piece in self._pieces.encode(text)[:MOST_PIECES]]

    def states(self, inputs: Sequence[list[int]]) -> list[Floats]:
        """The last layer's vector for each piece of each input. Like lengths go together, which spares padding."""
        waiting, states = sorted(range(len(inputs)), key=lambda i: -len(inputs[i])), dict[int, Floats]()
        while waiting:
            size = max(1, PIECES_PER_BATCH // len(inputs[waiting[0]]))
            batch, waiting = waiting[:size], waiting[size:]
            output = np.array(self._model.forward_batch([inputs[i] for i in batch]).last_hidden_state)
            states |= {i: rows[: len(inputs[i])] for i, rows in zip(batch, output, strict=True)}
        return [states[i] for i in range(len(inputs))]


class LocalEmbedder(Transformer):
    def __init__(self, name: str, threads: int = 1) -> None:
        folder = fetch_model(name, (*FILES, POOLING), _convert)
        super().__init__(folder, threads)
        self._by_first = json.loads((folder / "pooling.json").read_bytes())["pooling_mode_cls_token"]

    def __call__(self, texts: Sequence[str]) -> list[Embedding]:
        inputs = [self.ids(text) for text in texts]
        states = self.states([[START, *ids, END] for ids in inputs])
        return [
            Embedding(rows[0] if self._by_first else rows.mean(axis=0), self._words(ids, rows[1:-1]))
            for ids, rows in zip(inputs, states, strict=True)
        ]

    def _words(self, ids: list[int], rows: Floats) -> list[tuple[str, Floats]]:
        pieces = [" " if id == UNKNOWN else self._pieces.id_to_piece(id - 1).replace("▁", " ") for id in ids]
        owners = [number for number, piece in enumerate(pieces) for _ in piece]
        spans = ((word[0], owners[word.start()], owners[word.end() - 1]) for word in WORD.finditer("".join(pieces)))
        return [(word, rows[first : last + 1].mean(axis=0)) for word, first, last in spans]


class Reranker(Transformer):
    """A cross-encoder: it reads the question and a passage together."""

    def __init__(self, name: str, threads: int = 1) -> None:
        folder = fetch_model(name, FILES, _convert)
        super().__init__(folder, threads)
        self._head = {name.removeprefix("classifier."): value for name, value in np.load(folder / "head.npz").items()}

    def __call__(self, question: str, texts: Sequence[str]) -> Floats:
        asked, head = [START, *self.ids(question)[:100], END, END], self._head
        states = self.states([[*(asked + self.ids(text))[:MOST_PIECES], END] for text in texts])
        hidden = np.tanh(np.stack([rows[0] for rows in states]) @ head["dense.weight"].T + head["dense.bias"])
        logits: Floats = (hidden @ head["out_proj.weight"].T + head["out_proj.bias"])[:, 0]
        return logits
