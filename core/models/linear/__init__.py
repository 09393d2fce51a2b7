"""The pieces that linear and logistic regression share."""
