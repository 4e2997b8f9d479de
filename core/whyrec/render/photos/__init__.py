"""Photos, their reasons and the board that ranks them, as HTML."""
