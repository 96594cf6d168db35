"""Her tables in bea.db. Most functions here take the database, and run inside a transaction."""
