"""The survey's published figures, and the tables of our reference study."""
