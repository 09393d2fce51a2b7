"""/ws/lesson: scenes, frames and exports for the lesson page."""
