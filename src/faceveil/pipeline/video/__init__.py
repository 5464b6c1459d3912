"""One video: track its faces, decide who stays visible, then paint and write."""
