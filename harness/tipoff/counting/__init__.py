"""From the peers' records to counts and a verdict. Nothing here takes a peer's word for a total."""
