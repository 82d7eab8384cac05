"""The host and the guest agree on these messages and limits."""
