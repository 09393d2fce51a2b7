"""HTTP and WebSocket handling that every route shares."""
