"""These records hold what happened, as data only. The log stores their field names."""
