"""Running players' commands, their tokens, and the hands that they leave open."""
