"""Makes sense of streams as robots really publish them, before they are tracked and matched."""
