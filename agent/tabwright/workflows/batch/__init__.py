"""Question sets: read, run, resumed and scored."""
