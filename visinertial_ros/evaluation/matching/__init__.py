"""How well the carrier is found: scenes, trials, and one module per table."""
