"""The peer that people run: `tipoff peer`. docs/peer.md describes its home folder and its wire format."""
