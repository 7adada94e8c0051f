"""Music to be seen and heard."""
