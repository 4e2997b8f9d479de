"""Understanding a table of sales: its layout, its columns, and which rows are purchases."""
