"""Rooms, in which students' pages follow a lecturer's. They relay experiments, not pictures."""
