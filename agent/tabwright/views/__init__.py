"""These modules decide what people are shown, and word it in English and Chinese."""
