"""What every run has, whatever it ranks: its configuration, its manifest and its stored files."""
