"""Finding Julia and Python, starting and stopping workers, and applying policies."""
