"""The pictures of lessons, and the teacher's tables."""
