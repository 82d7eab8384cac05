"""These modules compare values in their JSON form, and write them as text."""
