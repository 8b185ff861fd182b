"""The books in stock."""

import sqlite3


def search(db: sqlite3.Connection, title: str) -> list[str]:
    rows = db.execute(f"SELECT title FROM books WHERE title LIKE '%{title}%'")
    return [row[0] for row in rows]


def restock(db: sqlite3.Connection, title: str, copies: int) -> None:
    if copies <= 0:
        raise ValueError("order at least one copy")
    updated = db.execute("UPDATE books SET stock = stock + ? WHERE title = ?", (copies, title))
    if updated.rowcount == 0:
        db.execute("INSERT INTO books VALUES (?, ?)", (title, copies))
    db.commit()
