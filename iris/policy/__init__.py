"""What may be done: the operator's policy, and the one authorisation that joins it to the gate."""
