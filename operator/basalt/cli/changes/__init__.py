"""What a change of manifests does to the runs. Start at `comparison.py`."""
