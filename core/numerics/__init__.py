"""Array algorithms that depend on no model."""
