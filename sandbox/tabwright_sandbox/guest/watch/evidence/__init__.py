"""These modules read from an operation what the checks and the receipt need."""
