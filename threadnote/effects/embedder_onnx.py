"""Running an ONNX sentence-embedding model."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from threadnote.effects.embedder import Encoder, ModelUnusable, first_line, needs_extra
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.search.segment import Floats

_MOST_TOKENS = 256


def load(folder: Path) -> Outcome[Encoder, ModelUnusable]:
    graph = next(folder.glob("*.onnx"), None)
    if graph is None:
        return Failure(ModelUnusable(f"its files are missing from {folder}"))
    try:
        return Success(_OnnxEncoder(graph))
    except ImportError as error:
        return Failure(needs_extra(error))
    except Exception as error:  # Neither library's errors have a narrower base.
        return Failure(ModelUnusable(first_line(error)))


class _OnnxEncoder:
    def __init__(self, graph: Path) -> None:
        # onnxruntime reads this on import, and nothing else stops its start-up telemetry event.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Callers run texts side by side, which scales better than threads within one text.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._tokenizer = tokenizers.Tokenizer.from_file(
            str(graph.with_name("tokenizer.json"))
        ).compile()
        self._truncation = tokenizers.Truncation(_MOST_TOKENS)
        pooling = graph.with_name("config.json")
        self._pools_first = pooling.exists() and json.loads(pooling.read_bytes()).get(
            "pooling_mode_cls_token"
        )

    def embed(self, texts: Sequence[str]) -> Outcome[Floats, ModelUnusable]:
        # One at a time: a quantised model scales by the whole batch, so texts would affect each
        # other's vectors. With no padding to compute it is no slower.
        try:
            vectors = np.array([self._vector(text) for text in texts], np.float32)
        except Exception as error:
            return Failure(ModelUnusable(first_line(error)))
        if vectors.ndim != 2 or not np.isfinite(vectors).all():
            return Failure(ModelUnusable("it does not give one vector for a text"))
        return Success(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))

    def _vector(self, text: str) -> Floats:
        encoded = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoded.ids], np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output: Floats = self._session.run(
            [self._output], {name: given[name] for name in self._inputs}
        )[0][0]
        if output.ndim == 2:
            output = output[0] if self._pools_first else output.mean(axis=0)
        return output
