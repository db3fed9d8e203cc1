"""Who reads which case, when and how."""
