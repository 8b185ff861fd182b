import sqlite3
from pathlib import Path

import pytest
from flask.testing import FlaskClient

from bookshop.app import create_app


@pytest.fixture
def client() -> FlaskClient:
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE books (title, stock)")
    db.execute("INSERT INTO books VALUES ('Salt Roads', 3), ('Deep Water', 1)")
    return create_app(db).test_client()


def test_search_matches_part_of_a_title(client: FlaskClient) -> None:
    assert client.get("/books?title=Road").json == ["Salt Roads"]


def test_cover_size_counts_bytes(client: FlaskClient, tmp_path: Path) -> None:
    cover = tmp_path / "cover.png"
    cover.write_bytes(b"12345")
    assert client.get("/cover-size", query_string={"file": str(cover)}).json == 5
