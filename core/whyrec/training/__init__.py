"""Training, editing, updating and opening runs."""
