"""From answers to a document whose cells have been rerun."""
