"""Controls, text, tables and charts that several pages use."""
