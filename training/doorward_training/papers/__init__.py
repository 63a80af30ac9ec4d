"""The two papers' systems, the study that measures them, and BNet for a household's own door."""

from typing import Any


def train(*arguments: Any, **options: Any) -> dict[str, Any]:
    """`household.train`, which imports Keras."""
    from doorward_training.papers import household

    return household.train(*arguments, **options)
