"""What is generated from the models, for the API server and for users' tools."""
