from ...task import Family

FAMILIES: list[Family] = []
