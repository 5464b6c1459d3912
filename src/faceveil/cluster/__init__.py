"""Hiding on a Ray cluster."""

from faceveil.cluster.driver import ClusterHider
from faceveil.cluster.stage import HideColumn

__all__ = ["ClusterHider", "HideColumn"]
