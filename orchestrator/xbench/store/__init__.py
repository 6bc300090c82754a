"""The DuckDB database: schema, views, migrations, import and export."""
