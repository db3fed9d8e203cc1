"""Model versions, their suggestions, and the loop that retrains them."""
