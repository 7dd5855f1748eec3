"""Each page as a function of its address: what it shows, and where an action leads."""
