"""forEach: a source of slots from the rows of a table, and a target that launches each row once."""
