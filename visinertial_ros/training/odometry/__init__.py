"""Training of the gait network, PeDistNet and the displacement network."""
