"""The HTML report that `whyrec.report` writes."""
