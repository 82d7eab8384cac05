"""What runs inside the sandbox. Imports nothing from the rest of tabwright."""
