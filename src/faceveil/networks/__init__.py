"""Frozen face networks: plain inference, gradients, and the space of their features."""
