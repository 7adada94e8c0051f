"""Frozen annotation panels: dossiers, contract, protocol, collection and gates."""
