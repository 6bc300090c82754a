"""The static site. `build.build_site` reads a database and writes the pages."""
