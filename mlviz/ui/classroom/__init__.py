"""The prose and the forms of Lessons, Exercises and Teach."""
