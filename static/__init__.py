"""Scripts, styles and the math font, served as they are."""
