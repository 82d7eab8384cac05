"""One module for each command. They import the API late, to keep `--help` quick."""
