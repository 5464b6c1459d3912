"""Attacks hidden pictures, and reports what they give away."""
