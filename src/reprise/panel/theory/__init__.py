"""Music theory that dossiers, returns and the built-in analysts share."""
