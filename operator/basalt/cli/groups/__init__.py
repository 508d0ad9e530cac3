"""ScheduleGroups: their members, their limits, and who waits for a place."""
