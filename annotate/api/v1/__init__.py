"""The operations of version 1, a module for each heading of its docs."""
