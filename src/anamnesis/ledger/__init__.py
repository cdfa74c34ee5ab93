"""Claims, the verdicts on them, and the fold that makes beliefs of them."""
