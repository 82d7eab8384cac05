"""These modules fork kernels, and carry messages between them and the host."""
