"""These modules take rights away from a kernel, and measure what it uses."""
