"""Results for people: the terminal, Altair charts and the static site."""
