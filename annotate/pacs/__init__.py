"""Cases from, and results to, a PACS."""
