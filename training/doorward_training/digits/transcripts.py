"""What each recording says, and where its words lie."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from tqdm import tqdm

from doorward.speech.silence import HOP
from doorward_training.digits.labels import DIGITS
from doorward_training.sound.recordings import Recording, cache_path

LISTS = ("transcripts.txt", "*.trans.txt", "*/text", "etc/PROMPTS", "etc/*.transcription")
PASSAGE = "passage.txt"
MOST_WITHOUT_DIGITS = 500
"""Sentences of each corpus."""


@dataclass(frozen=True, eq=False)
class Transcribed:
    """`spans` holds each word's first and last-plus-one sample."""

    recording: Recording
    words: list[str]
    spans: list[tuple[int, int]]


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z']+", re.sub(r"</?s>", "", text.lower()))


@cache
def _listed(folder: Path) -> dict[str, list[str]]:
    """Lines are `NAME words`, or Sphinx's `words (NAME)`."""
    texts = {}
    for path in (path for pattern in LISTS for path in folder.glob(pattern) if path.is_file()):
        for line in path.read_text(errors="replace").splitlines():
            if found := re.fullmatch(r"(?P<text>.*)\((?P<name>\S+)\)\s*", line) or re.fullmatch(
                r"(?P<name>\S+)\s(?P<text>.*)", line
            ):
                texts[Path(found["name"]).stem] = _words(found["text"])
    return texts


def text_of(path: Path) -> list[str]:
    """From a list up to three folders above, a passage that the whole folder reads, or the folder's name."""
    for folder in path.parents[:3]:
        if path.stem in _listed(folder):
            return _listed(folder)[path.stem]
    if (path.parent / PASSAGE).exists():
        return _words((path.parent / PASSAGE).read_text())
    return _words(path.parent.name) if "_nohash_" in path.name else []  # Speech Commands


def transcribe(recordings: Sequence[Recording]) -> list[Transcribed]:
    """Those whose text is known and could be aligned."""
    transcribed = []
    for corpus, members in groupby(recordings, key=lambda recording: recording.corpus):
        group = [(recording, words) for recording in members if (words := text_of(recording.path))]
        group = _worth_aligning(group)
        saved = cache_path("words1", [recording.path for recording, _ in group]).with_suffix(".json")
        if not saved.exists():
            progress = tqdm(group, desc=f"aligning {corpus}", unit="file", disable=None)
            saved.write_text(json.dumps([_align(recording, words) for recording, words in progress]))
        for (recording, words), spans in zip(group, json.loads(saved.read_text()), strict=True):
            if len(spans) == len(words):
                transcribed.append(Transcribed(recording, words, [(start, end) for start, end in spans]))
    return transcribed


def _worth_aligning(group: list[tuple[Recording, list[str]]]) -> list[tuple[Recording, list[str]]]:
    """Aligning is slow, and sentences without a digit only show what other words sound like."""
    plain = [n for n, (_, words) in enumerate(group) if len(words) > 1 and DIGITS.keys().isdisjoint(words)]
    left_out = set(plain) - set(plain[:: len(plain) // MOST_WITHOUT_DIGITS + 1])
    return [item for n, item in enumerate(group) if n not in left_out]


@cache
def _aligner() -> Any:
    from pocketsphinx import Decoder

    return Decoder(lm=None, bestpath=False, loglevel="FATAL")


def _align(recording: Recording, words: list[str]) -> list[tuple[int, int]]:
    if len(words) == 1:
        return [(0, len(recording.samples))]
    aligner = _aligner()
    if any(aligner.lookup_word(word) is None for word in words):
        return []
    aligner.set_align_text(" ".join(words))
    aligner.start_utt()
    aligner.process_raw(recording.samples.tobytes(), full_utt=True)
    aligner.end_utt()
    spoken = [segment for segment in aligner.seg() or [] if segment.word[0] not in "<[("]
    return [(segment.start_frame * HOP, (segment.end_frame + 1) * HOP) for segment in spoken]
