"""Schema, migrations, transactions and named queries: the only package that knows SQL."""
