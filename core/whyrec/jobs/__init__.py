"""The job queue and its workers. They know no model."""
