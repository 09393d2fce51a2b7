"""k-means: distances, initialization, and the steps of its three algorithms."""
