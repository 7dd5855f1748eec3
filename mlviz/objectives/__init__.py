"""Problems: constraints and exact objectives, apart from how they are solved."""
