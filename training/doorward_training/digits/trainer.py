"""The digit network's three lessons: words and phonemes by CTC, and where the speech is."""

from typing import Any

import keras
from keras import ops

from doorward.speech.digits import ACTIVITY, PHONEME_CLASSES, WORD_CLASSES
from doorward_training.layers import Tensor


class Trainer(keras.Model):
    def __init__(self, network: keras.Model, rows: int) -> None:
        super().__init__(dtype="float32")
        self.network, self.rows = network, rows
        self.built = True

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        rows, steps = self.rows, self.network.output_shape[1]
        logits = ops.cast(self.network(batch["energy"], training=training), "float32")

        # Both heads in one call: CTC is a loop over time, which costs the same for twice the rows.
        spare = [(0, 0), (0, 0), (0, PHONEME_CLASSES - WORD_CLASSES)]
        words = ops.pad(logits[..., :WORD_CLASSES], spare, constant_values=-100.0)
        heads = ops.concatenate([words, logits[..., WORD_CLASSES:ACTIVITY]])
        labels = ops.reshape(ops.concatenate([batch["words"], batch["phonemes"]]), (2 * rows, -1))
        ctc = _ctc(labels, heads, ops.full((2 * rows,), steps, "int32"))
        activity = ops.binary_crossentropy(batch["speaking"], logits[..., ACTIVITY], from_logits=True)
        return ctc[:rows] + 0.3 * ctc[rows:] + 8 * ops.mean(activity, axis=1)


def _ctc(labels: Tensor, logits: Tensor, steps: Tensor) -> Tensor:
    """Labels are padded with the blank, 0. TensorFlow's kernel for sparse labels is by far its fastest."""
    if keras.backend.backend() != "tensorflow":
        return ops.ctc_loss(labels, logits, ops.sum(ops.cast(labels > 0, "int32"), axis=1), steps)
    import tensorflow as tf

    # It refuses a row without labels, so each begins with a step that is certain to be a class of its own.
    own = logits.shape[-1]
    logits = ops.pad(logits, [(0, 0), (1, 0), (0, 1)], constant_values=-100.0)
    logits += 200 * ops.outer(ops.one_hot(0, logits.shape[1]), ops.one_hot(own, own + 1))
    labels = tf.sparse.from_dense(ops.pad(labels, [(0, 0), (1, 0)], constant_values=own))
    return tf.nn.ctc_loss(labels, logits, None, steps + 1, False, blank_index=0)
