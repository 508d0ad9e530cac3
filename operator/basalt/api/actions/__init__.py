"""The actions that a run or a hook can launch."""
