"""The study: its protocol, search, promotion and evidence."""
