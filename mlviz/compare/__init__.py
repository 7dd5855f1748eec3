"""Several experiments on the same repeated splits: a leaderboard of methods, or a sweep."""
