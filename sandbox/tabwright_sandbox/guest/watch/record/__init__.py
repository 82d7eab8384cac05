"""These modules turn running code into a graph of operations."""
