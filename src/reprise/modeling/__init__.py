"""Arms, the model that they share, its training and its evaluation."""
