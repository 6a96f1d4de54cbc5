"""From a phone's raw samples to a uniform stream that does not depend on how it is held."""
