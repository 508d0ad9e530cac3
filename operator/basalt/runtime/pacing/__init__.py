"""Sharing time and connections fairly between namespaces.

All work waits in a `FairQueue`, where namespaces take turns. All requests are counted by a `Limiter`, which
says whether a namespace may begin another. The timers, the work queues, the shares and the status writer are
built from those two.
"""
