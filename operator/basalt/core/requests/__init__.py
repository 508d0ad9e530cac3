"""What people ask for with annotations."""
