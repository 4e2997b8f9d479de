"""The coalesced Tsetlin machine: one pool of clauses, with a weight for each clause and output."""
