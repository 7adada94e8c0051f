"""Fused CPU operators with their own backward passes. Other devices get plain PyTorch."""
