"""Each workflow is built on the one loop, the one budget and the one log."""
