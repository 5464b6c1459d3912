"""Turns faces into keyed templates, keeps them in galleries and searches those."""
