"""Each method is one way to answer a question, built on the one loop."""
