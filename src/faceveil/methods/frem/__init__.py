"""FreM: hides a face from people in the DCT domain while a chosen network still reads it."""
