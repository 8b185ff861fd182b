"""The shop's routes."""

import sqlite3

from flask import Flask, Response, jsonify, request

from bookshop import catalogue
from bookshop.covers import cover_size


def create_app(db: sqlite3.Connection) -> Flask:
    app = Flask(__name__)

    @app.get("/books")
    def books() -> Response:
        return jsonify(catalogue.search(db, request.args.get("title", "")))

    @app.get("/cover-size")
    def size() -> Response:
        return jsonify(cover_size(request.args["file"]))

    return app
