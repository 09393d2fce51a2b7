"""Page templates, and every word that a user reads."""
