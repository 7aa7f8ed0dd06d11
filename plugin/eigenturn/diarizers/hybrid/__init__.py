"""The default method, with a neural embedding where its confidence is low."""

from eigenturn.diarizers.hybrid.method import HybridMethod

__all__ = ["HybridMethod"]
