"""These adapters reach hosted models by their SDKs, Ollama, and a model in this process."""
