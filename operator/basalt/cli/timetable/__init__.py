"""When objects launch, by the same arithmetic as the operator uses."""
