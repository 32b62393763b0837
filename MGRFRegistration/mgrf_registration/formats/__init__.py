"""Images, points and tables as files."""
