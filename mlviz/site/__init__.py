"""The static site: its builder, and what runs in a visitor's browser. See docs/site.md."""
