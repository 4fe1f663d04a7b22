"""Applies each file of migrations/ that the database has yet to see: all of them, or none."""

from pathlib import Path

from database import connect

with connect() as database:
    database.run("BEGIN")
    database.run("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
    applied = {name for [name] in database.run("SELECT name FROM migrations")}
    for file in sorted(Path(__file__).with_name("migrations").glob("*.sql")):
        if file.name not in applied:
            database.run(file.read_text())
            database.run("INSERT INTO migrations VALUES (:name)", name=file.name)
            print(f"applied {file.name}")
    database.run("COMMIT")
