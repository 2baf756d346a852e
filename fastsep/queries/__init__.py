"""The public queries, a file a topic. Each has a record, a function, and maybe a batch function."""
