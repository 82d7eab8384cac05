"""Files are parsed in another process, so that a crash, a hang or a hog costs only its file."""
