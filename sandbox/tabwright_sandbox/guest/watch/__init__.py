"""The watcher follows code as it runs, for the receipt and the warnings. It patches nothing."""
