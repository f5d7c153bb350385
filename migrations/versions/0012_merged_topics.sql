-- A merged topic keeps its row, so that whoever holds its id can find where it went.
ALTER TABLE topics ADD merged_into_id bigint;
