"""Pictures: the learning curve, the decision boundary, several splits, and a sweep."""
