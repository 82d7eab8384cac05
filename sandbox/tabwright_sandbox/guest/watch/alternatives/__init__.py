"""This package finds what the answer would be if a doubt were settled the other way."""
