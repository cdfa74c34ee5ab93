"""Claims to beliefs: judging, the fold over the ledger, and the person's decisions."""
