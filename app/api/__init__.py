"""The REST API and /ws/train."""
