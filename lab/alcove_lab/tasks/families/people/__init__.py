"""People, projects and meetings."""

from . import action_list, meeting_slot, status_reply

FAMILIES = [meeting_slot.FAMILY, action_list.FAMILY, status_reply.FAMILY]
