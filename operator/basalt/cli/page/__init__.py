"""The page of `basalt ui`: a view of the cluster in memory, a server on loopback, and the files it serves."""
