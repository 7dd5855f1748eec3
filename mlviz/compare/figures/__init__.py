"""A leaderboard and a sweep, as Reports."""
