"""The forms that import purchases and photos on the Data page, and the summary of an import."""
