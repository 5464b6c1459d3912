"""DomCo: a true mosaic whose cells are tuned so that face restorers fail on it."""
