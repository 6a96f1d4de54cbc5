"""From tracked people and a phone to a belief about who carries it."""
