"""Where calls spend their time and allocate, by the user's own line. Imported on demand."""
