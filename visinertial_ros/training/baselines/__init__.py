"""Training of the methods that the default is compared with."""
