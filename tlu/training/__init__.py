"""From options and data to a trained model. Start reading at `session`."""
