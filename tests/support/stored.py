"""Made-up residents and bundles, for tests of the store that need no real model."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from doorward.identity.gallery import Template
from doorward.models.bundle import FORMAT, Bundle, digest
from doorward.store.records import Enrolment


def bundle_named(name: str) -> Bundle:
    files = {"weights.bin": name.encode() * 100}
    manifest = {"format": FORMAT, "files": {file: digest(content) for file, content in files.items()}}
    return Bundle(Path(name), manifest, files)


FIRST = bundle_named("first")


def enrolment(seed: int = 0, bundle: Bundle = FIRST, side: int = 32) -> Enrolment:
    random = np.random.default_rng(seed)
    return Enrolment(
        bundle.id,
        faces=random.normal(size=(2, 16)).astype(np.float32),
        voices=random.normal(size=(1, 16)).astype(np.float32),
        portraits=list(random.integers(0, 256, (2, side, side), np.uint8)),
        clips=[random.uniform(-1, 1, 800).astype(np.float32)],
    )


def embed(name, portraits, clips) -> Template:
    return Template(
        name, np.array([p[0, :8] for p in portraits], np.float32), np.array([c[:8] for c in clips])
    )


def switch(store, bundle, embed=embed) -> int:
    return store.bundles.switch(bundle, embed, reason="installed", by="test")


def edit(home, sql: str, *parameters):
    """Reach into the file, as someone without the key can."""
    with closing(sqlite3.connect(home.store_path)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def contents(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
