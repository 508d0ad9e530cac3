"""The When fields, which say at what times an object runs."""
