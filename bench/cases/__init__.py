"""Each case yields figures, and raises as soon as an answer is wrong."""
