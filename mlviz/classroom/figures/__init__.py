"""The pictures of lessons and exercises, and the teacher's tables."""
