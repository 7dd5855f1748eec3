"""The pictures that say why a step is taken."""
