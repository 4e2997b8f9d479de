"""Who is sent a list, whether the data is recent enough to send from, and what the sending earned."""
