"""Ways of answering, each built on the one loop, the one budget and the one log."""
