"""Synthetic people, phones and cameras, for training, evaluation and the demo."""
