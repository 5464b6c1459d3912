"""One module for each way of hiding."""
