"""One small interface to other people's speaker embedding models."""
