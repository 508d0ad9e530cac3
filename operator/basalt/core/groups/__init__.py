"""ScheduleGroups: what one says, who has its places, a member's part, and the group's own rules."""
