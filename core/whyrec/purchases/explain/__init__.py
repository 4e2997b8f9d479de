"""Why a score is what it is: attributions, reasons, clauses and evidence."""
