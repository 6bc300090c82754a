"""Julia: finding it, installing it, and starting its workers."""
