"""Scoring a folder of recordings against their labels."""
