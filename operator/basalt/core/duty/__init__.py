"""A fleet: several clusters have the same objects, and each slot belongs to one of them."""
