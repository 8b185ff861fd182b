-- +goose Up
-- The files whose chunks are stored, so that a push cuts and writes only those that it changed.
CREATE TABLE indexed_files (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    file          text NOT NULL,
    hash          text NOT NULL, -- of its masked text
    PRIMARY KEY (repository_id, file)
);
